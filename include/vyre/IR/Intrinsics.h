// What the table of intrinsics says about each one.

#ifndef VYRE_IR_INTRINSICS_H
#define VYRE_IR_INTRINSICS_H

#include "vyre/IR/Node.h"
#include "vyre/IR/Ops.h"

#include <string>

namespace vyre {

enum class Intrinsic : uint8_t {
#define VYRE_INTRINSIC(Id, ...) Id,
#include "vyre/IR/Intrinsics.def"
};

/// How a collective combines the ranks' values, or a tree its terms. Only a tree takes a product.
enum class Reduction : uint8_t { Sum, Min, Max, And, Or, Xor, Product };

/// The elements of a tree's buffer: one for each bit of a position.
inline constexpr uint32_t TreeLevels = 32;

template <>
ArrayRef<StringRef> spellings<Intrinsic>();
template <>
ArrayRef<StringRef> spellings<Reduction>();

struct IntrinsicInfo {
  /// In the letters of Intrinsics.def.
  StringRef Parameters;
  Effect Effects;
  /// -1 for none.
  int NodeBit;

  bool takesText() const { return Parameters.contains('t'); }
  bool takesReduction() const { return Parameters.contains('o'); }
  bool isVariadic() const { return Parameters.contains('*'); }
  /// The letters of the parameters that are expressions, without a final `*`.
  std::string operandLetters() const;
};

const IntrinsicInfo &infoOf(Intrinsic Id);

} // namespace vyre

#endif // VYRE_IR_INTRINSICS_H
