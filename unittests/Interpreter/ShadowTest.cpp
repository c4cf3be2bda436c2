#include "Interpreter/Shadow.h"
#include "TestSupport.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>

#include <random>

namespace vyre::interp {
namespace {

/// The definition of a race, over everything that has happened to an element.
TEST(Shadow, FindsAnUnorderedAccessExactlyWhereThereIsOne) {
  constexpr uint64_t Width = 3;
  const Node Site;
  std::mt19937 Random(1);
  for (unsigned Trial = 0; Trial < 2000; ++Trial) {
    const bool IsShared = Trial % 2 == 0;
    Shadow Element(1, IsShared);
    test::unwrap(Element.prepare(Use::Read));
    std::vector<Event> All;
    uint64_t Group = 0;
    uint32_t Interval = 0;
    for (unsigned Access = 0; Access < 12; ++Access) {
      Group += Random() % 10 == 0 ? 1 : 0;
      Interval += Random() % 4 == 0 ? 1 : 0;
      const Event Now = {&Site, Group * Width + Random() % Width, Interval};
      const auto IsUnordered = [&](const Event &Earlier) {
        if (Earlier.Invocation / Width != Group)
          return !IsShared;
        return Earlier.Invocation != Now.Invocation && Earlier.Interval == Interval;
      };
      const Event *Found = Element.findUnordered(Use::Read, 0, Now, Group * Width);
      ASSERT_EQ(Found && IsUnordered(*Found), llvm::any_of(All, IsUnordered)) << Trial;
      ASSERT_TRUE(!Found || IsUnordered(*Found)) << Trial;
      if (Random() % 3 != 0) {
        Element.record(Use::Read, 0, Now, Group * Width);
        All.push_back(Now);
      }
    }
  }
}

} // namespace
} // namespace vyre::interp
