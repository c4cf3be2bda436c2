#include "vyre/Schedule/TunedSchedule.h"

#include "vyre/Support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <bit>

namespace vyre {

bool TunedSchedule::competesWith(const TunedSchedule &Other) const {
  const auto IsAlike = [](const auto &Left, const auto &Right) {
    return Left.first == Right.first && std::bit_width(Left.second) == std::bit_width(Right.second);
  };
  return Kernel == Other.Kernel && std::ranges::equal(Sizes, Other.Sizes, IsAlike);
}

std::vector<TunedSchedule> TunedSchedule::neighbours() const {
  std::vector<TunedSchedule> All;
  for (const auto [Axis, How] : llvm::enumerate(Axes))
    for (const FactorField &Field : FactorFields)
      for (const uint32_t Factor : {How.*Field.Member * 2, How.*Field.Member / 2})
        if (Factor >= 1 && Factor <= AxisSchedule::LargestFactor)
          All.emplace_back(*this).Axes[Axis].*Field.Member = Factor;
  return All;
}

std::string toString(const TunedSchedule &Tuned) {
  SmallVector<std::string> Parts;
  if (Tuned.HasConstantSizes)
    Parts.push_back("constant sizes");
  for (const AxisSchedule &How : Tuned.Axes) {
    SmallVector<std::string> Fields;
    for (const FactorField &Field : FactorFields)
      if (How.*Field.Member != 1)
        Fields.push_back(compose("{} {}", Field.Name, How.*Field.Member));
    if (How.Stage != Staging::None)
      Fields.push_back(compose("stage {}", spelling(How.Stage)));
    if (!Fields.empty())
      Parts.push_back(compose("{}: {}", How.Name, llvm::join(Fields, ", ")));
  }
  return Tuned.Kernel + "{" + llvm::join(Parts, "; ") + "}";
}

} // namespace vyre
