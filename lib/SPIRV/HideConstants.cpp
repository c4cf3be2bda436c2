// Keeps float constants from a driver that simplifies as if floats were real numbers. Mesa
// takes `x * 0`, `0 / x` and `x / 0` for 0 and `x + 0` for x, whatever the module asks for, and it
// finds zeros through variables, memory, conversions and unrolled loops. So each float that could
// be known at compile time passes through a select that never takes its first arm.
//   before: y * 0.0        after: y * select(group_count.x == 0, nan, 0.0)
// The work is done where a value arises, so most of it is invariant in a loop.
// A comparison is hidden too, so that the driver makes no `min` or `max` of what it selects.
//   before: a < b          after: (a < b) != (group_count.x == 0)

#include "BodyEmitter.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

#include "llvm/Support/SaveAndRestore.h"

namespace vyre::spirv {

/// Whether a float can be a constant although no float operand of it is one.
static bool mayBeConstant(const Expr *E) {
  if (const auto *Operation = dyn_cast<OpExpr>(E))
    return Operation->info().isConvergent();
  if (const auto *Element = dyn_cast<LoadExpr>(E))
    return Element->access().Target->Role == BufferKind::Local;
  return isa<LiteralExpr, BitcastExpr>(E) || (isa<CastExpr>(E) && !E->operand(0)->type().isFloat());
}

/// Whether an operand is a literal that neither misleads the driver nor makes the result constant.
static bool isHarmlessLiteral(const OpExpr *E, const Expr *Operand) {
  const std::optional<Value> Constant = asLiteral(Operand);
  if (!Constant || !Operand->type().isFloat() || E->op() == Op::Select)
    return false;
  if (E->type().isBool())
    return true;
  const double Number = Constant->asDouble();
  if (!std::isfinite(Number) || (isFloatArithmetic(E) && (Number == 0 || Number == -1)))
    return false;
  return llvm::any_of(E->operands(), [](const Expr *Other) {
    return Other->type().isFloat() && !isa<LiteralExpr>(Other);
  });
}

Id BodyEmitter::emitNever() {
  if (!State.Hides.Constants && !State.Hides.Comparisons && !State.Hides.Roundings)
    return 0;
  const Id Groups = load(State.Memory.builtin(Code, Builtin::GroupCount, 0), Type::U32);
  const Id NoGroups = Math.apply(Op::Eq, Type::U32, {Groups, Module.u32(0)});
  Module.name(NoGroups, "never");
  return NoGroups;
}

Id BodyEmitter::neverFor(Type T) {
  if (!T.isVector())
    return Never;
  return Code.compute(spv::Op::OpCompositeConstruct, Module.type({Type::Bool, T.lanes()}),
                      {SmallVector<Id, 4>(T.lanes(), Never)});
}

Id BodyEmitter::hide(Id Number, Type T, double Decoy) {
  const Id Condition = neverFor(T);
  const Id Other = Module.constant(Value::fromDouble(T.scalar(), Decoy), T.lanes());
  return Math.apply(Op::Select, T, {Condition, Other, Number});
}

Id BodyEmitter::emit(const Expr *E) {
  const llvm::SaveAndRestore Outer(Module.At);
  const auto *Operation = dyn_cast<OpExpr>(E);
  const bool IsOpposite = State.Hides.Opposites && Operation && Operation->op() == Op::Neg;
  const Id Result = emitInSight(E);
  if (State.Hides.Comparisons && comparesFloats(E))
    return Math.apply(Op::Ne, E->type(), {Result, neverFor(E->type())});
  const bool Hides =
      State.Hides.Constants && isDeviceFloat(E->type()) && (IsOpposite || mayBeConstant(E));
  return Hides ? hide(Result, E->type()) : Result;
}

Id BodyEmitter::emitOperand(const OpExpr *E, unsigned Index) {
  const Expr *Operand = E->operand(Index);
  if (isHarmlessLiteral(E, Operand))
    return emitInSight(Operand);
  const bool IsOpposite = State.Hides.Opposites && E->op() == Op::Sub && isDeviceFloat(E->type()) &&
                          Index == 1 && !isa<LiteralExpr>(E->operand(0));
  return IsOpposite ? hide(emit(Operand), Operand->type()) : emit(Operand);
}

} // namespace vyre::spirv
