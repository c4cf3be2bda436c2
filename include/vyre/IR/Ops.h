// What the operator table says about each operator, and the smaller tables of ids and atomics.

#ifndef VYRE_IR_OPS_H
#define VYRE_IR_OPS_H

#include "vyre/IR/Type.h"

#include <cstdint>
#include <optional>

namespace vyre {

enum class Op : uint8_t {
#define VYRE_OP(Id, ...) Id,
#include "vyre/IR/Ops.def"
};

/// How the types of the operands and of the result relate. Vectors work lane by lane.
enum class Signature : uint8_t {
  Same,      ///< (T, ...) -> T
  Predicate, ///< (T, ...) -> bool
  Shift,     ///< (T, any integer) -> T
  Select,    ///< (bool, T, T) -> T
  Ballot,    ///< (bool) -> u64
};

/// The types that T may be.
enum class Domain : uint8_t { AnyType, Numbers, Integers, Floats, Bools, Bits };

bool contains(Domain Allowed, Type T);
/// "integers", "integers or bools".
StringRef toString(Domain Allowed);

enum class OpTraits : uint8_t {
  NoTraits,
  Commutative,
  /// The right operand is evaluated only if the left one does not decide.
  ShortCircuit,
  /// Works across the lanes of a subgroup, so evaluate() does not know it.
  Convergent,
  /// Only for shapes and grids.
  HostOnly,
};

struct OpInfo {
  Op Id;
  StringRef Name;
  /// Empty for an operator that is called like a function.
  StringRef Symbol;
  unsigned Precedence;
  unsigned Arity;
  Signature Form;
  Domain Operands;
  OpTraits Traits;

  /// Whether an operand has the type T of the signature.
  bool sharesType(size_t Operand) const {
    return Operand != (Form == Signature::Shift ? 1 : Form == Signature::Select ? 0 : Arity);
  }
  /// The first operand that has the type T.
  size_t typedOperand() const { return sharesType(0) ? 0 : 1; }
  bool isConvergent() const { return Traits == OpTraits::Convergent; }
  bool isComparison() const { return Form == Signature::Predicate && !Symbol.empty(); }
};

ArrayRef<OpInfo> allOps();
inline const OpInfo &infoOf(Op Id) { return allOps()[static_cast<size_t>(Id)]; }
/// The symbol if the operator has one, else its name.
StringRef toString(Op Id);

/// Which of the table's four SPIR-V columns serves a type.
inline size_t instructionColumn(Type T) {
  return T.isBool() ? 3 : T.isFloat() ? 2 : T.isSigned() ? 1 : 0;
}

/// The ids that an invocation can ask for.
enum class Builtin : uint8_t {
  GlobalId,
  GridSize,
  LocalId,
  GroupId,
  GroupCount,
  LaneId,
  SubgroupSize,
  SubgroupId,
  SubgroupCount,
  Rank,
  RankCount,
};

inline bool hasAxes(Builtin Id) { return Id < Builtin::LaneId; }

/// `rank` and `rank_count`, which the host knows.
inline bool isRankId(Builtin Id) { return Id >= Builtin::Rank; }

enum class Ordering : uint8_t { Relaxed, Acquire, Release, AcqRel, SeqCst };

inline bool acquires(Ordering Order) {
  return Order != Ordering::Relaxed && Order != Ordering::Release;
}
inline bool releases(Ordering Order) { return Order >= Ordering::Release; }

enum class AtomicOp : uint8_t {
  Add,
  Min,
  Max,
  And,
  Or,
  Xor,
  Nand,
  Exchange,
  CompareExchange,
  Load,
  Store,
};

/// The values that an atomic takes after its element.
unsigned operandCount(AtomicOp Id);

/// The spellings of an enumeration, indexed by its values.
template <typename Enum>
ArrayRef<StringRef> spellings();
template <>
ArrayRef<StringRef> spellings<Op>();
template <>
ArrayRef<StringRef> spellings<Builtin>();
template <>
ArrayRef<StringRef> spellings<AtomicOp>();
template <>
ArrayRef<StringRef> spellings<Ordering>();

template <typename Enum>
StringRef spelling(Enum Id) {
  return spellings<Enum>()[static_cast<size_t>(Id)];
}

template <typename Enum>
std::optional<Enum> fromSpelling(StringRef Name) {
  const ArrayRef<StringRef> Names = spellings<Enum>();
  const auto *Found = llvm::find(Names, Name);
  return Found == Names.end() ? std::nullopt
                              : std::optional(static_cast<Enum>(Found - Names.begin()));
}

/// The names of axes and of vector lanes.
inline constexpr StringRef AxisNames = "xyzw";

} // namespace vyre

#endif // VYRE_IR_OPS_H
