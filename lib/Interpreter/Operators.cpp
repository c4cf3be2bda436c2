// The common operators on the host's own types get loops of their own, which a unit test holds
// equal to evaluate(). Everything else asks evaluate() once for each member.

#include "Operators.h"

#include "vyre/IR/Evaluate.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cmath>
#include <concepts>
#include <functional>
#include <limits>

namespace vyre::interp {
namespace {

template <typename Number>
using BitsOf = std::conditional_t<sizeof(Number) == 8, uint64_t, uint32_t>;

template <typename Number>
Number decode(Cell Bits) {
  return std::bit_cast<Number>(static_cast<BitsOf<Number>>(Bits));
}

template <typename Number>
Cell encode(Number Result) {
  if constexpr (std::floating_point<Number>)
    return std::bit_cast<BitsOf<Number>>(
        std::isnan(Result) ? std::numeric_limits<Number>::quiet_NaN() : Result);
  else
    return static_cast<BitsOf<Number>>(Result);
}

/// Each method gives false where it has no loop for its operator.
class Loops {
public:
  Loops(ArrayRef<Operand> Operands, Cell *Result, Members Active)
      : Operands(Operands), Result(Result), Active(Active) {}

  bool apply(Op Id) const {
    if (Id == Op::Select)
      return each<Cell, Cell, Cell>([](Cell If, Cell X, Cell Y) { return If != 0 ? X : Y; });
    if (Id == Op::Not)
      return each<Cell>(std::logical_not());
    return onNativeType(Operands[0].Scalar, [&]<typename Number>(Number) {
      return comparison<Number>(Id) || arithmetic<Number>(Id);
    });
  }

  bool cast(Type To) const {
    const Type From = Operands[0].Scalar;
    if (!From.isFloat() && To.isInteger())
      return each<Cell>([Width = From.isSigned() ? From.bits() : 64,
                         Mask = llvm::maskTrailingOnes<Cell>(To.bits())](Cell X) {
        return llvm::SignExtend64(X, Width) & Mask;
      });
    return To == Type::F32 && From != To && onNativeType(From, [&]<typename Number>(Number) {
             return each<Number>([](Number X) { return static_cast<float>(X); });
           });
  }

private:
  static bool onNativeType(Type Scalar, auto Visit) {
    switch (Scalar.kind()) {
    case Type::Bool:
    case Type::U32:
      return Visit(uint32_t{});
    case Type::I32:
      return Visit(int32_t{});
    case Type::U64:
      return Visit(uint64_t{});
    case Type::I64:
      return Visit(int64_t{});
    case Type::F32:
      return Visit(float{});
    case Type::F64:
      return Visit(double{});
    default:
      return false;
    }
  }

  template <typename... Numbers>
  bool each(auto Compute) const {
    [&]<size_t... Index>(std::index_sequence<Index...>) {
      const std::array Columns = {Operands[Index].Column...};
      for (const uint32_t Member : Active)
        Result[Member] = encode(Compute(decode<Numbers>(Columns[Index][Member])...));
    }(std::index_sequence_for<Numbers...>());
    return true;
  }

  // clang-format off
  template <typename T>
  bool comparison(Op Id) const {
    switch (Id) {
    case Op::Eq: return each<T, T>(std::equal_to());
    case Op::Ne: return each<T, T>(std::not_equal_to());
    case Op::Lt: return each<T, T>(std::less());
    case Op::Le: return each<T, T>(std::less_equal());
    case Op::Gt: return each<T, T>(std::greater());
    case Op::Ge: return each<T, T>(std::greater_equal());
    default:     return false;
    }
  }

  /// What could overflow is computed on the unsigned bits, which wrap.
  template <std::integral T>
  bool arithmetic(Op Id) const {
    using U = BitsOf<T>;
    static constexpr Cell CountMask = sizeof(T) * 8 - 1;
    switch (Id) {
    case Op::Add:    return each<U, U>(std::plus());
    case Op::Sub:    return each<U, U>(std::minus());
    case Op::Mul:    return each<U, U>(std::multiplies());
    case Op::Neg:    return each<U>(std::negate());
    case Op::And:    return each<U, U>(std::bit_and());
    case Op::Or:     return each<U, U>(std::bit_or());
    case Op::Xor:    return each<U, U>(std::bit_xor());
    case Op::BitNot: return each<U>(std::bit_not());
    case Op::Shl:    return each<U, Cell>([](U X, Cell Count) { return X << (Count & CountMask); });
    case Op::Shr:    return each<T, Cell>([](T X, Cell Count) { return X >> (Count & CountMask); });
    case Op::Min:    return each<T, T>([](T X, T Y) { return std::min(X, Y); });
    case Op::Max:    return each<T, T>([](T X, T Y) { return std::max(X, Y); });
    case Op::Div:    return std::is_unsigned_v<T> && each<U, U>([](U X, U Y) { return Y != 0 ? X / Y : ~U{0}; });
    case Op::Rem:    return std::is_unsigned_v<T> && each<U, U>([](U X, U Y) { return Y != 0 ? X % Y : U{0}; });
    default:         return false;
    }
  }

  template <std::floating_point T>
  bool arithmetic(Op Id) const {
    switch (Id) {
    case Op::Add:  return each<T, T>(std::plus());
    case Op::Sub:  return each<T, T>(std::minus());
    case Op::Mul:  return each<T, T>(std::multiplies());
    case Op::Div:  return each<T, T>(std::divides());
    case Op::Neg:  return each<T>(std::negate());
    case Op::Abs:  return each<T>([](T X) { return std::fabs(X); });
    case Op::Sqrt: return each<T>([](T X) { return std::sqrt(X); });
    case Op::Fma:  return each<T, T, T>([](T X, T Y, T Z) { return std::fma(X, Y, Z); });
    default:       return false;
    }
  }
  // clang-format on

  ArrayRef<Operand> Operands;
  Cell *Result;
  Members Active;
};

} // namespace

void applyOp(Op Id, ArrayRef<Operand> Operands, Cell *Result, Members Active) {
  if (Loops(Operands, Result, Active).apply(Id))
    return;
  SmallVector<Value, 3> Values(Operands.size());
  for (const uint32_t Member : Active) {
    for (size_t Index = 0; Index < Operands.size(); ++Index)
      Values[Index] = Value::fromBits(Operands[Index].Scalar, Operands[Index].Column[Member]);
    Result[Member] = evaluate(Id, Values).bits();
  }
}

void applyCast(Operand From, Type To, Cell *Result, Members Active) {
  if (Loops(From, Result, Active).cast(To))
    return;
  for (const uint32_t Member : Active)
    Result[Member] = convert(Value::fromBits(From.Scalar, From.Column[Member]), To).bits();
}

Cell combine(Op Id, Type Scalar, Cell Left, Cell Right) {
  Cell Result = 0;
  applyOp(Id, {{Scalar, &Left}, {Scalar, &Right}}, &Result, 0U);
  return Result;
}

Cell applyAtomic(AtomicOp Id, Type Scalar, Cell Old, ArrayRef<const Cell *> Values,
                 uint32_t Member) {
  const Cell Given = Values.empty() ? 0 : Values[0][Member];
  const auto Combine = [&](Op With) { return combine(With, Scalar, Old, Given); };
  // clang-format off
  switch (Id) {
  case AtomicOp::Add:             return Scalar.isFloat() ? Combine(Op::Add) : Old + Given;
  case AtomicOp::Min:             return Combine(Op::Min);
  case AtomicOp::Max:             return Combine(Op::Max);
  case AtomicOp::And:             return Old & Given;
  case AtomicOp::Or:              return Old | Given;
  case AtomicOp::Xor:             return Old ^ Given;
  case AtomicOp::Nand:            return ~(Old & Given);
  case AtomicOp::CompareExchange: return Old == Given ? Values[1][Member] : Old;
  case AtomicOp::Load:            return Old;
  case AtomicOp::Exchange:
  case AtomicOp::Store:           return Given;
  }
  // clang-format on
  llvm_unreachable("unknown atomic");
}

} // namespace vyre::interp
