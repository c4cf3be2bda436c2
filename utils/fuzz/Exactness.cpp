#include "Exactness.h"

#include "vyre/IR/Rewriter.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace vyre::fuzz {

bool isExactOnFloats(Op Id) {
  return infoOf(Id).Form == Signature::Predicate ||
         llvm::is_contained({Op::Add, Op::Sub, Op::Mul, Op::Rem, Op::Neg, Op::Select, Op::Min,
                             Op::Max, Op::Clamp, Op::Abs, Op::Sign, Op::Floor, Op::Ceil, Op::Trunc,
                             Op::Round, Op::Copysign},
                            Id);
}

/// The least normal number counts too, since a device may flush what would round up to it.
static const Expr *isTiny(const Expr *X, Builder &B) {
  const Type T = X->type();
  const double LeastNormal = T == Type::F16 ? 0x1p-14 : T == Type::F64 ? 0x1p-1022 : 0x1p-126;
  return B.op(Op::And, B.op(Op::Ne, X, B.constant(T, 0)),
              B.op(Op::Le, B.op(Op::Abs, X), B.literal(Value::fromDouble(T, LeastNormal))));
}

static const Expr *areOppositeZeros(const Expr *X, const Expr *Y, Builder &B) {
  const auto SignOf = [&](const Expr *Of) {
    return B.op(Op::Copysign, B.constant(Of->type(), 1), Of);
  };
  return B.op(Op::And, B.op(Op::Eq, X, Y), B.op(Op::Ne, SignOf(X), SignOf(Y)));
}

/// The conditions under which one lane of E is open to choice.
static ExprList latitudeOf(const Expr *E, ArrayRef<const Expr *> Operands, const Expr *Result,
                           Builder &B) {
  ExprList Conditions;
  if (Result->type().isFloat())
    Conditions.push_back(isTiny(Result, B));
  if (isa<BitcastExpr>(E))
    for (const Expr *Side : {Operands[0], Result})
      if (Side->type().isFloat())
        Conditions.push_back(B.op(Op::IsNan, Side));
  if (asOp(E, Op::Copysign))
    Conditions.push_back(B.op(Op::IsNan, Operands[1]));
  if (asOp(E, Op::Min) || asOp(E, Op::Max) || asOp(E, Op::Clamp))
    for (size_t Second = 1; Second < Operands.size(); ++Second)
      for (const Expr *First : Operands.take_front(Second))
        Conditions.push_back(areOppositeZeros(First, Operands[Second], B));
  return Conditions;
}

static const Expr *watch(const Expr *E, Builder &B) {
  const bool ShowsBits = isa<BitcastExpr>(E) && E->operand(0)->type().isFloat();
  if (!ShowsBits && !(isa<OpExpr, CastExpr, BitcastExpr>(E) && E->type().isFloat()))
    return E;
  const auto Operands =
      llvm::map_to_vector(E->operands(), [&](const Expr *X) { return B.once("operand", X); });
  const Expr *Result = B.once("result", B.withOperands(E, Operands));
  for (unsigned Lane = 0; Lane < E->type().lanes(); ++Lane) {
    const auto LaneOf = [&](const Expr *X) { return X->type().isVector() ? B.lane(X, Lane) : X; };
    for (const Expr *Open : latitudeOf(E, llvm::map_to_vector(Operands, LaneOf), LaneOf(Result), B))
      B.ifThen(Open, [&] { B.intrinsic(Intrinsic::Fail, {}, LatitudeMessage); });
  }
  return Result;
}

const Kernel *watchForLatitude(const Kernel *K, Builder &B) {
  return withBody(K, rewriteExprs(K->Body, B, [&](const Expr *E) { return watch(E, B); }), B);
}

} // namespace vyre::fuzz
