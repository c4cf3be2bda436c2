// The text of lib/Std, which the build compiles in.

#include "vyre/Format/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <functional>

namespace vyre {

namespace {
struct StandardModule {
  StringRef Name;
  StringRef Text;
};
} // namespace

static constexpr StandardModule StandardModules[] = {
#define VYRE_STANDARD_MODULE(Name, Text) {Name, Text},
#include "StandardModules.inc"
#undef VYRE_STANDARD_MODULE
};

std::optional<StringRef> standardModule(StringRef Name) {
  for (const StandardModule &Each : StandardModules)
    if (Each.Name == Name)
      return Each.Text;
  return std::nullopt;
}

SmallVector<StringRef> standardModuleNames() {
  return llvm::map_to_vector(StandardModules, [](const StandardModule &Each) { return Each.Name; });
}

bool isInStandardLibrary(Location Loc) {
  return llvm::any_of(StandardModules, [&](const StandardModule &Each) {
    return std::less_equal()(Each.Text.begin(), Loc.character()) &&
           std::less()(Loc.character(), Each.Text.end());
  });
}

} // namespace vyre
