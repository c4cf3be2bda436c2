#include "vyre/IR/Evaluate.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace vyre {

template <typename Number>
static bool compare(Op Id, Number Left, Number Right) {
  if (Id == Op::Eq || Id == Op::Ne)
    return (Left == Right) == (Id == Op::Eq);
  if (Id == Op::Lt || Id == Op::Le)
    return Id == Op::Lt ? Left < Right : Left <= Right;
  return Id == Op::Gt ? Left > Right : Left >= Right;
}

static Int128 ceilRoot(Int128 Number, Int128 Degree) {
  if (Number <= 1 || Degree <= 1)
    return Number;
  const auto Reaches = [&](Int128 Root) {
    Int128 Power = 1;
    for (Int128 Factors = 0; Factors < Degree && Power < Number; ++Factors)
      Power = checkedMul(Power, Root).value_or(Number);
    return Power >= Number;
  };
  Int128 TooSmall = 1;
  Int128 Enough = Number;
  while (Enough - TooSmall > 1) {
    const Int128 Middle = TooSmall + (Enough - TooSmall) / 2;
    (Reaches(Middle) ? Enough : TooSmall) = Middle;
  }
  return Enough;
}

std::optional<Int128> evaluateExactly(Op Id, ArrayRef<Int128> Operands) {
  constexpr int Bits = 127;
  const Int128 X = Operands[0];
  const Int128 Y = Operands.size() > 1 ? Operands[1] : 0;
  if (infoOf(Id).isComparison())
    return compare(Id, X, Y) ? 1 : 0;
  switch (Id) {
  case Op::Add:
    return checkedAdd(X, Y);
  case Op::Sub:
    return checkedSub(X, Y);
  case Op::Mul:
    return checkedMul(X, Y);
  case Op::Neg:
    return checkedSub(0, X);
  case Op::Div:
    return Y == 0 ? std::nullopt : Y == -1 ? checkedSub(0, X) : X / Y;
  case Op::Rem:
    return Y == 0 ? std::nullopt : std::optional(Y == -1 ? 0 : X % Y);
  case Op::Shl:
    return Y < 0 || Y >= Bits ? std::nullopt : checkedMul(X, Int128(1) << Y);
  case Op::Shr:
    return Y < 0 ? std::nullopt : std::optional(X >> std::min<Int128>(Y, Bits));
  case Op::And:
  case Op::LogicalAnd:
    return X & Y;
  case Op::Or:
  case Op::LogicalOr:
    return X | Y;
  case Op::Xor:
    return X ^ Y;
  case Op::Min:
    return std::min(X, Y);
  case Op::Max:
    return std::max(X, Y);
  case Op::Clamp:
    return std::min(std::max(X, Y), Operands[2]);
  case Op::Abs:
    return X < 0 ? checkedSub(0, X) : X;
  case Op::Sign:
    return std::clamp<Int128>(X, -1, 1);
  case Op::CeilRoot:
    return ceilRoot(X, Y);
  default:
    return std::nullopt;
  }
}

/// The result of an integer or bool operator before it wraps to its type.
static Int128 evaluateInteger(Op Id, ArrayRef<Value> Operands) {
  const Type T = Operands[0].type();
  const uint64_t Pattern = Operands[0].bits();
  const Int128 X = Operands[0].asInteger();
  const Int128 Y = Operands.size() > 1 ? Operands[1].asInteger() : 0;
  const auto Count = static_cast<unsigned>(Y) & (T.bits() - 1);
  const auto Product = static_cast<UInt128>(X) * static_cast<UInt128>(Y);
  const auto Saturate = [&](Int128 Exact) { return std::clamp(Exact, T.minimum(), T.maximum()); };
  const auto RotateLeft = [&](unsigned By) {
    return static_cast<Int128>(UInt128(Pattern) << By | UInt128(Pattern) >> (T.bits() - By));
  };
  switch (Id) {
  case Op::Mul:
    return static_cast<Int128>(Product);
  case Op::MulHigh:
    return static_cast<Int128>(Product >> T.bits());
  case Op::Div:
    return Y != 0 ? X / Y : T.isSigned() ? 0 : T.maximum();
  case Op::Rem:
    return Y != 0 ? X % Y : 0;
  case Op::Shl:
    return Pattern << Count;
  case Op::Shr:
    return X >> Count;
  case Op::RotateLeft:
    return RotateLeft(Count);
  case Op::RotateRight:
    return RotateLeft(T.bits() - Count);
  case Op::Not:
    return 1 - X;
  case Op::BitNot:
    return ~X;
  case Op::Popcount:
    return std::popcount(Pattern);
  case Op::Clz:
    return T.bits() - std::bit_width(Pattern);
  case Op::Ctz:
    return std::min<unsigned>(std::countr_zero(Pattern), T.bits());
  case Op::ReverseBits:
    return llvm::reverseBits(Pattern) >> (64 - T.bits());
  case Op::AbsDiff:
    return X > Y ? X - Y : Y - X;
  case Op::SaturatingAdd:
    return Saturate(X + Y);
  case Op::SaturatingSub:
    return Saturate(X - Y);
  case Op::SaturatingMul:
    return Saturate(checkedMul(X, Y).value_or(T.maximum()));
  default:
    const std::array Exact = {X, Y, Operands.back().asInteger()};
    if (const std::optional<Int128> Result = evaluateExactly(Id, Exact))
      return *Result;
    llvm_unreachable("not an integer operator");
  }
}

/// One rounding of x * y + z to a float narrower than double. The product is exact in double.
/// Rounding the sum to odd keeps what the second rounding needs to know of the lost bits.
static double fusedForNarrowFloat(double X, double Y, double Z) {
  const double Product = X * Y;
  const double Sum = Product + Z;
  const double FromZ = Sum - Product;
  const double Lost = (Product - (Sum - FromZ)) + (Z - FromZ);
  if (!std::isfinite(Sum) || Lost == 0 || (std::bit_cast<uint64_t>(Sum) & 1) != 0)
    return Sum;
  return std::nextafter(Sum, Lost > 0 ? INFINITY : -INFINITY);
}

/// Ignores one NaN, and puts -0 below +0 so that the order of the operands does not matter.
static double minimum(double X, double Y) {
  return X == Y ? (std::signbit(X) ? X : Y) : std::fmin(X, Y);
}

static double maximum(double X, double Y) { return -minimum(-X, -Y); }

/// Double has more than twice the digits of the narrower floats, so for those rounding twice gives
/// the same sums, products, quotients and roots as rounding once.
static double evaluateFloat(Op Id, ArrayRef<Value> Operands) {
  const double X = Operands[0].asDouble();
  const double Y = Operands.size() > 1 ? Operands[1].asDouble() : 0;
  const double Z = Operands.size() > 2 ? Operands[2].asDouble() : 0;
  if (infoOf(Id).isComparison())
    return compare(Id, X, Y) ? 1 : 0;
  // clang-format off
  switch (Id) {
  case Op::Add:      return X + Y;
  case Op::Sub:      return X - Y;
  case Op::Mul:      return X * Y;
  case Op::Div:      return X / Y;
  case Op::Rem:      return std::fmod(X, Y);
  case Op::Neg:      return -X;
  case Op::Min:      return minimum(X, Y);
  case Op::Max:      return maximum(X, Y);
  case Op::Clamp:    return minimum(maximum(X, Y), Z);
  case Op::Abs:      return std::fabs(X);
  case Op::Sign:     return X > 0 ? 1 : X < 0 ? -1 : std::fabs(X);
  case Op::Fma:      return Operands[0].type() == Type::F64 ? std::fma(X, Y, Z)
                                                            : fusedForNarrowFloat(X, Y, Z);
  case Op::Floor:    return std::floor(X);
  case Op::Ceil:     return std::ceil(X);
  case Op::Trunc:    return std::trunc(X);
  case Op::Round:    return std::round(X);
  case Op::Copysign: return std::copysign(X, Y);
  case Op::IsNan:    return std::isnan(X) ? 1 : 0;
  case Op::IsInf:    return std::isinf(X) ? 1 : 0;
  case Op::IsFinite: return std::isfinite(X) ? 1 : 0;
  case Op::Sqrt:     return std::sqrt(X);
  case Op::Rsqrt:    return 1 / std::sqrt(X);
  case Op::Exp:      return std::exp(X);
  case Op::Exp2:     return std::exp2(X);
  case Op::Expm1:    return std::expm1(X);
  case Op::Log:      return std::log(X);
  case Op::Log2:     return std::log2(X);
  case Op::Log1p:    return std::log1p(X);
  case Op::Pow:      return std::pow(X, Y);
  case Op::Erf:      return std::erf(X);
  case Op::Sin:      return std::sin(X);
  case Op::Cos:      return std::cos(X);
  case Op::Tan:      return std::tan(X);
  case Op::Asin:     return std::asin(X);
  case Op::Acos:     return std::acos(X);
  case Op::Atan:     return std::atan(X);
  case Op::Atan2:    return std::atan2(X, Y);
  case Op::Sinh:     return std::sinh(X);
  case Op::Cosh:     return std::cosh(X);
  case Op::Tanh:     return std::tanh(X);
  default:           llvm_unreachable("not a float operator");
  }
  // clang-format on
}

Value evaluate(Op Id, ArrayRef<Value> Operands) {
  if (Id == Op::Select)
    return Operands[Operands[0].asBool() ? 1 : 2];
  const Type T = Operands[0].type();
  const bool IsPredicate = infoOf(Id).Form == Signature::Predicate;
  if (!T.isFloat())
    return Value::fromInteger(IsPredicate ? Type::Bool : T, evaluateInteger(Id, Operands));
  const double Result = evaluateFloat(Id, Operands);
  return IsPredicate ? Value::fromBool(Result != 0) : Value::fromDouble(T, Result);
}

Value convert(Value From, Type To) {
  if (From.type() == To)
    return From;
  if (!From.type().isFloat())
    return Value::fromInteger(To, From.asInteger());
  const double Number = From.asDouble();
  if (To.isFloat())
    return Value::fromDouble(To, Number);
  if (To.isBool())
    return Value::fromBool(Number != 0);
  constexpr double PastAllTypes = 0x1p65;
  const double Bounded = std::isnan(Number) ? 0 : std::clamp(Number, -PastAllTypes, PastAllTypes);
  return Value::fromInteger(To,
                            std::clamp(static_cast<Int128>(Bounded), To.minimum(), To.maximum()));
}

Value evaluate(const Expr *E, ArrayRef<Value> Operands) {
  if (const auto *Operation = dyn_cast<OpExpr>(E))
    return evaluate(Operation->op(), Operands);
  return isa<CastExpr>(E) ? convert(Operands[0], E->type())
                          : Value::fromBits(E->type(), Operands[0].bits());
}

std::optional<Value> foldToLiteral(const Expr *E) {
  if (!isa<OpExpr, CastExpr, BitcastExpr>(E) || E->type().isVector() ||
      E->has(Effect::SeesSubgroup))
    return std::nullopt;
  SmallVector<Value, 3> Operands;
  for (const Expr *Operand : E->operands()) {
    const std::optional<Value> Constant = asLiteral(Operand);
    if (!Constant)
      return std::nullopt;
    Operands.push_back(*Constant);
  }
  // A bitcast keeps the payload of a NaN, and a literal has none.
  const Value Result = evaluate(E, Operands);
  const bool LosesBits =
      E->type().isFloat() && Value::fromDouble(E->type(), Result.asDouble()) != Result;
  return LosesBits ? std::nullopt : std::optional(Result);
}

/// An integer or bool host expression, whether or not its type could hold the result.
static Expected<Int128> evaluateUnbounded(const Expr *E, HostLookup Lookup, RankPlace Place);

/// A node whose meaning depends on the width of its operands, which must therefore fit.
static Expected<Value> evaluateTyped(const Expr *E, HostLookup Lookup, RankPlace Place) {
  if (const std::optional<Value> Constant = asLiteral(E))
    return *Constant;
  if (const auto *Ref = dyn_cast<RefExpr>(E))
    return Lookup(Ref->decl());
  if (const auto *Length = dyn_cast<LengthExpr>(E))
    return Lookup(Length->buffer());
  if (const auto *Id = dyn_cast<BuiltinExpr>(E))
    return Value::fromBits(Type::U32, Place.valueOf(Id->id()));
  SmallVector<Value, 3> Operands;
  for (const Expr *Operand : E->operands()) {
    VYRE_TRY(Operands.emplace_back(), evaluateOnHost(Operand, Lookup, Place));
  }
  return evaluate(E, Operands);
}

static Expected<Int128> evaluateUnbounded(const Expr *E, HostLookup Lookup, RankPlace Place) {
  if (isa<CastExpr>(E) && E->type().isInteger() && E->operand(0)->type().isInteger())
    return evaluateUnbounded(E->operand(0), Lookup, Place);

  const auto *Operation = dyn_cast<OpExpr>(E);
  constexpr std::array<Int128, 3> Harmless = {1, 1, 1};
  if (Operation && Operation->op() == Op::Select) {
    VYRE_TRY(const Int128 Condition, evaluateUnbounded(E->operand(0), Lookup, Place));
    return evaluateUnbounded(E->operand(Condition != 0 ? 1 : 2), Lookup, Place);
  }
  if (!Operation || Operation->operandType().isFloat() ||
      !evaluateExactly(Operation->op(), Harmless)) {
    VYRE_TRY(const Value Result, evaluateTyped(E, Lookup, Place));
    return Result.asInteger();
  }

  SmallVector<Int128, 3> Operands;
  for (const Expr *Operand : E->operands()) {
    VYRE_TRY(Operands.emplace_back(), evaluateUnbounded(Operand, Lookup, Place));
  }
  if (const std::optional<Int128> Result = evaluateExactly(Operation->op(), Operands))
    return *Result;
  const bool Divides = Operation->op() == Op::Div || Operation->op() == Op::Rem;
  return Divides ? badInput("divides by zero") : cannotRun("is too large to compute");
}

Expected<Value> evaluateOnHost(const Expr *E, HostLookup Lookup, RankPlace Place) {
  if (E->type().isFloat())
    return evaluateTyped(E, Lookup, Place);
  VYRE_TRY(const Int128 Result, evaluateUnbounded(E, Lookup, Place));
  if (!E->type().holds(Result))
    return llvm::make_error<Failure>(Result < 0 ? ExitCode::BadInput : ExitCode::CannotRun,
                                     compose("is {}, which does not fit {}", Result, E->type()));
  return Value::fromInteger(E->type(), Result);
}

} // namespace vyre
