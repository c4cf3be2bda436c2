// The table of Operators.def, the atomics, and upstream's rules for static types.

#ifndef VYRE_LIB_FORMAT_VIR_OPERATORS_H
#define VYRE_LIB_FORMAT_VIR_OPERATORS_H

#include "Wire.h"

#include "vyre/IR/Ops.h"

#include <array>
#include <optional>

namespace vyre::vir {

/// The type that upstream's validator gives an expression, if it knows one. The value may be of
/// another: the remainder of two i32 is U32 to the validator.
using StaticType = std::optional<Form>;

/// Sets of static types.
enum class Accepts : uint8_t {
  Any,
  U32,
  F32,
  /// u32 or i32.
  Words,
  /// u32 or bool.
  Truths,
  /// u32 or f32.
  Negatable,
  /// u32, i32 or u64.
  Patterns,
  /// All but bool and 64-bit integers.
  Arithmetic,
  /// Those but i32.
  Unsigned,
};

/// An unknown type is in every set.
bool contains(Accepts Set, StaticType Ty);
bool isValidCast(Form From, Form To);
bool isStorable(Form Stored, Form Element);

enum class Gives : uint8_t { Same, U32, Bool, Unknown };
enum class Sorts : uint8_t { None, Literals, All };

struct Operator {
  Form Is;
  uint8_t Tag;
  Op Ours;
  StringRef Note;
  Accepts Operands;
  Gives Result;
  Sorts Sorted;
};

/// Null for an extension, and for the four binary operators that are never valid.
const Operator *operatorOf(const Item &Node);
/// Null where VIR0 has no such operator.
const Operator *operatorFor(Op Ours, Type Operands, StringRef Note);

struct AtomicOperator {
  AtomicOp Ours;
  StringRef Note;
};

/// In the order of their tags, from 1.
inline constexpr auto AtomicOperators = std::to_array<AtomicOperator>({
    {AtomicOp::Add, ""},
    {AtomicOp::Or, ""},
    {AtomicOp::And, ""},
    {AtomicOp::Xor, ""},
    {AtomicOp::Min, ""},
    {AtomicOp::Max, ""},
    {AtomicOp::Exchange, ""},
    {AtomicOp::CompareExchange, ""},
    {AtomicOp::CompareExchange, "weak"},
    {AtomicOp::Nand, ""},
    {AtomicOp::Max, "lru_update"},
});

} // namespace vyre::vir

#endif // VYRE_LIB_FORMAT_VIR_OPERATORS_H
