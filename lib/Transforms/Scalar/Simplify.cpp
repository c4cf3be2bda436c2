// The rules of algebra. Each holds for every value under the language's own arithmetic, so integers
// have many and floats few: `x + 0.0` is not x where x is -0.0, nor `x * 0.0` zero where x is inf.

#include "vyre/Transforms/Scalar/Canonicalize.h"

#include "vyre/IR/Evaluate.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

#include <array>
#include <utility>

namespace vyre {

static bool isDroppable(const Expr *E) { return !E->has(Effect::Observable); }

/// `x / 3.0` for `-x / 3.0`, or null if no factor has a sign to drop.
static const Expr *withoutNegation(const Expr *E, Builder &B) {
  if (asOp(E, Op::Neg))
    return E->operand(0);
  if (!asOp(E, Op::Mul) && !asOp(E, Op::Div))
    return nullptr;
  if (const Expr *Left = withoutNegation(E->operand(0), B))
    return B.withOperands(E, {Left, E->operand(1)});
  const Expr *Right = withoutNegation(E->operand(1), B);
  return Right ? B.withOperands(E, {E->operand(0), Right}) : nullptr;
}

/// So that f(x) and f(-x) share their work.
static const Expr *simplifySymmetric(const OpExpr *E, Builder &B) {
  const bool IsEven = llvm::is_contained({Op::Cos, Op::Cosh}, E->op());
  const bool IsOdd = llvm::is_contained(
      {Op::Sin, Op::Tan, Op::Asin, Op::Atan, Op::Sinh, Op::Tanh, Op::Erf}, E->op());
  const Expr *Opposite = IsEven || IsOdd ? withoutNegation(E->operand(0), B) : nullptr;
  if (!Opposite)
    return E;
  const Expr *Mirrored = B.withOperands(E, {Opposite});
  return IsEven ? Mirrored : B.op(Op::Neg, Mirrored);
}

static const Expr *simplifyUnary(const OpExpr *E, Builder &B) {
  const Op Id = E->op();
  const auto *Inner = dyn_cast<OpExpr>(E->operand(0));
  if (!Inner)
    return E;
  if (Inner->op() == Id && llvm::is_contained({Op::Neg, Op::Not, Op::BitNot}, Id))
    return Inner->operand(0);
  // A guard that returns on `a || b` then reads as the conjunction under which the rest runs.
  if (Id == Op::Not && (Inner->op() == Op::LogicalOr || Inner->op() == Op::Or)) {
    const auto Negated = [&](size_t Side) {
      return simplify(B.op(Op::Not, Inner->operand(Side)), B);
    };
    return B.op(Inner->op() == Op::Or ? Op::And : Op::LogicalAnd, {Negated(0), Negated(1)});
  }
  // With NaN, `!(x < y)` is not `x >= y`.
  static constexpr std::array Opposites = {std::pair(Op::Eq, Op::Ne), std::pair(Op::Lt, Op::Ge),
                                           std::pair(Op::Gt, Op::Le)};
  for (const auto &[One, Other] : Opposites)
    if (Id == Op::Not && (Inner->op() == One || Inner->op() == Other) &&
        (One == Op::Eq || !Inner->operandType().isFloat()))
      return B.op(Inner->op() == One ? Other : One, Inner->operands());
  return simplifySymmetric(E, B);
}

static const Expr *simplifyShortCircuit(const OpExpr *E) {
  const Expr *Left = E->operand(0);
  const Expr *Right = E->operand(1);
  const Value Neutral = Value::fromBool(E->op() == Op::LogicalAnd);
  if (isa<LiteralExpr>(Left))
    return asLiteral(Left) == Neutral ? Right : Left;
  if (isa<LiteralExpr>(Right))
    return asLiteral(Right) == Neutral ? Left : isDroppable(Left) ? Right : E;
  return E;
}

/// Whether `x op Right` is x.
static bool isNeutral(Op Id, Value Right) {
  const Type T = Right.type();
  const auto Is = [&](Int128 Number) { return Right == Value::fromInteger(T, Number); };
  switch (Id) {
  case Op::Add:
    return T.isFloat() ? Right == Value::fromDouble(T, -0.0) : Is(0);
  case Op::Sub:
  case Op::Or:
  case Op::Xor:
  case Op::Shl:
  case Op::Shr:
    return Is(0);
  case Op::Mul:
  case Op::Div:
    return Is(1);
  case Op::And:
    return Is(-1);
  case Op::Min:
  case Op::Max:
    return T.isInteger() && Is(Id == Op::Min ? T.maximum() : T.minimum());
  case Op::Eq:
  case Op::Ne:
    return Right == Value::fromBool(Id == Op::Eq);
  default:
    return false;
  }
}

/// The value of `x op Right`, if it is the same for every integer or bool x.
static std::optional<Int128> absorbingResult(Op Id, Value Right) {
  const auto Is = [&](Int128 Number) { return Right == Value::fromInteger(Right.type(), Number); };
  if (((Id == Op::Mul || Id == Op::And) && Is(0)) || (Id == Op::Rem && (Is(0) || Is(1))))
    return 0;
  return Id == Op::Or && Is(-1) ? std::optional<Int128>(-1) : std::nullopt;
}

static const Expr *simplifyWithConstant(const OpExpr *E, Value Right, Builder &B) {
  const Op Id = E->op();
  const Expr *Left = E->operand(0);
  if (isNeutral(Id, Right))
    return Left;
  if (Right.type().isFloat())
    return E;
  if (const std::optional<Int128> Result = absorbingResult(Id, Right); Result && isDroppable(Left))
    return B.constant(E->type(), *Result);

  // (x + 1) + 2 is x + 3.
  const OpExpr *Inner = asOp(Left, Id);
  const std::optional<Value> First = Inner ? asLiteral(Inner->operand(1)) : std::nullopt;
  if (First &&
      llvm::is_contained({Op::Add, Op::Mul, Op::And, Op::Or, Op::Xor, Op::Min, Op::Max}, Id))
    return simplify(B.op(Id, Inner->operand(0), B.literal(evaluate(Id, {*First, Right}))), B);
  return E;
}

static const Expr *simplifySameOperands(const OpExpr *E, Builder &B) {
  const Op Id = E->op();
  if (llvm::is_contained({Op::And, Op::Or, Op::Min, Op::Max}, Id))
    return E->operand(0);
  if (E->operandType().isFloat())
    return E;
  if (llvm::is_contained({Op::Sub, Op::Xor, Op::Ne, Op::Lt, Op::Gt}, Id))
    return B.constant(E->type(), 0);
  return E->info().isComparison() ? B.constant(E->type(), 1) : E;
}

static const Expr *simplifySelect(const OpExpr *E) {
  const Expr *Then = E->operand(1);
  const Expr *Else = E->operand(2);
  if (const std::optional<Value> Condition = asLiteral(E->operand(0))) {
    const auto [Taken, Dropped] =
        Condition->asBool() ? std::pair(Then, Else) : std::pair(Else, Then);
    return isDroppable(Dropped) ? Taken : E;
  }
  return isDroppable(E) && isSameTree(Then, Else) ? Then : E;
}

static const Expr *simplifyOp(const OpExpr *E, Builder &B) {
  if (E->op() == Op::Select)
    return simplifySelect(E);
  if (E->info().Traits == OpTraits::ShortCircuit)
    return simplifyShortCircuit(E);
  if (E->info().Arity != 2)
    return E->info().Arity == 1 ? simplifyUnary(E, B) : E;
  if (const std::optional<Value> Right = asLiteral(E->operand(1)))
    return simplifyWithConstant(E, *Right, B);
  return isDroppable(E) && isSameTree(E->operand(0), E->operand(1)) ? simplifySameOperands(E, B)
                                                                    : E;
}

const Expr *simplify(const Expr *E, Builder &B) {
  B.at(E->loc());
  if (const std::optional<Value> Folded = foldToLiteral(E))
    return B.literal(*Folded);
  if (const auto *Operation = dyn_cast<OpExpr>(E))
    return simplifyOp(Operation, B);
  if (isa<CastExpr, BitcastExpr>(E) && E->operand(0)->type() == E->type())
    return E->operand(0);
  if (isa<BitcastExpr>(E) && isa<BitcastExpr>(E->operand(0)))
    return simplify(B.bitcast(E->type(), E->operand(0)->operand(0)), B);
  if (const auto *Lane = dyn_cast<LaneExpr>(E);
      Lane && isa<VectorExpr>(E->operand(0)) && isDroppable(E)) {
    const ArrayRef<const Expr *> Lanes = E->operand(0)->operands();
    return Lanes[Lane->lane() % Lanes.size()];
  }
  if (const auto *Length = dyn_cast<LengthExpr>(E))
    if (const std::optional<uint64_t> Count = Length->buffer()->constantLength())
      return B.u32(*Count);
  return E;
}

} // namespace vyre
