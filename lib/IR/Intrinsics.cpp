#include "vyre/IR/Intrinsics.h"

#include <array>

namespace vyre {

template <>
ArrayRef<StringRef> spellings<Intrinsic>() {
  static constexpr std::array Names = {
#define VYRE_INTRINSIC(Id, Name, ...) StringRef(Name),
#include "vyre/IR/Intrinsics.def"
  };
  return Names;
}

template <>
ArrayRef<StringRef> spellings<Reduction>() {
  static constexpr auto Names =
      std::to_array<StringRef>({"sum", "min", "max", "and", "or", "xor", "product"});
  return Names;
}

const IntrinsicInfo &infoOf(Intrinsic Id) {
  static constexpr std::array Table = {
#define VYRE_INTRINSIC(Id, Name, Parameters, Effects, Bit)                                         \
  IntrinsicInfo{Parameters, Effect::Effects, Bit},
#include "vyre/IR/Intrinsics.def"
  };
  return Table[static_cast<size_t>(Id)];
}

std::string IntrinsicInfo::operandLetters() const {
  std::string Letters = Parameters.str();
  std::erase_if(Letters, [](char Letter) { return StringRef("to*").contains(Letter); });
  return Letters;
}

} // namespace vyre
