// Expressions, but for those that reach memory. Each leaves at most its result on the stack.

#include "Machine.h"
#include "Subgroups.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::interp {

Register Machine::evaluate(const Expr *E, MemberSet &Active) {
  Seen.Steps += Active.size();
  switch (E->kind()) {
  case ExprKind::Literal:
    return evaluateUniform(cast<LiteralExpr>(E)->value().bits(), Active);
  case ExprKind::Ref:
    return Variables.at(cast<RefExpr>(E)->decl());
  case ExprKind::Builtin:
    return evaluateBuiltin(cast<BuiltinExpr>(E), Active);
  case ExprKind::Length:
    return evaluateUniform(Buffers.at(cast<LengthExpr>(E)->buffer())->length(), Active);
  case ExprKind::Op:
    if (const auto *Lazy = cast<OpExpr>(E); Lazy->info().Traits == OpTraits::ShortCircuit)
      return evaluateShortCircuit(Lazy, Active);
    return evaluateLanewise(E, Active);
  case ExprKind::Cast:
    return evaluateLanewise(E, Active);
  case ExprKind::Bitcast:
    return evaluateBitcast(E, Active);
  case ExprKind::Vector:
    return evaluateVector(E, Active);
  case ExprKind::Lane:
    return {evaluate(E->operand(0), Active)[cast<LaneExpr>(E)->lane()]};
  case ExprKind::Load:
    return load(cast<LoadExpr>(E), Active);
  case ExprKind::Atomic:
    return update(cast<AtomicExpr>(E), Active);
  case ExprKind::Call:
    return evaluateCall(cast<CallExpr>(E), Active);
  case ExprKind::Opaque:
    break;
  }
  llvm_unreachable("a kernel with an opaque node is refused");
}

Register Machine::evaluateAndUse(const Expr *E, MemberSet &Active) {
  const Register Values = evaluate(E, Active);
  use(Values, E->type().lanes(), Active);
  return Values;
}

Register Machine::evaluateUniform(Cell Same, Members Active) {
  Cell *Column = Stack.pushColumn();
  fill(Column, Same, Active);
  return {Column};
}

Register Machine::evaluateBuiltin(const BuiltinExpr *E, Members Active) {
  const unsigned Axis = E->axis();
  switch (E->id()) {
  case Builtin::GlobalId:
    return {GlobalIds[Axis]};
  case Builtin::LocalId:
    return {LocalIds[Axis]};
  case Builtin::GroupId:
    return evaluateUniform(Launch.groupId(BatchStart)[Axis], Active);
  case Builtin::GroupCount:
    return evaluateUniform(Launch.groupCount(Axis), Active);
  case Builtin::GridSize:
    if (Launch.size(Axis) > UINT32_MAX)
      fail(cannotRun("'grid_size.{}' is {}, which does not fit u32; use a smaller grid",
                     AxisNames[Axis], Launch.size(Axis)));
    return evaluateUniform(Launch.size(Axis), Active);
  case Builtin::Rank:
  case Builtin::RankCount:
    return evaluateUniform(Options.place().valueOf(E->id()), Active);
  case Builtin::SubgroupSize:
    return evaluateUniform(Options.SubgroupSize, Active);
  case Builtin::SubgroupCount:
    return evaluateUniform(llvm::divideCeil(Launch.width(), Options.SubgroupSize), Active);
  case Builtin::LaneId:
  case Builtin::SubgroupId: {
    Cell *Column = Stack.pushColumn();
    for (const uint32_t Member : Active)
      Column[Member] = E->id() == Builtin::LaneId ? Member % Options.SubgroupSize
                                                  : Member / Options.SubgroupSize;
    return {Column};
  }
  }
  llvm_unreachable("unknown id");
}

Register Machine::evaluateLanewise(const Expr *E, MemberSet &Active) {
  const Register Result = Stack.push(E->type().lanes());
  const RegisterStack::Scope Temporary(Stack);
  SmallVector<Register, 3> Registers;
  for (const Expr *Each : E->operands())
    Registers.push_back(evaluate(Each, Active));

  for (unsigned Lane = 0; Lane < E->type().lanes(); ++Lane) {
    SmallVector<Operand, 4> Columns;
    for (const auto [Each, Values] : llvm::zip(E->operands(), Registers))
      Columns.push_back({Each->type().scalar(), Values[Lane]});
    const auto *Operation = dyn_cast<OpExpr>(E);
    if (!Operation)
      applyCast(Columns[0], E->type().scalar(), Result[Lane], Active);
    else if (Operation->info().isConvergent())
      applyAcrossSubgroups(Operation->op(), Columns, Result[Lane], Active, Options.SubgroupSize);
    else
      applyOp(Operation->op(), Columns, Result[Lane], Active);
    if (!Check || !Slips)
      continue;
    Slips->propagate(E, Columns, Result[Lane], BatchStart, Active);
    // Marks do not follow a value to another member.
    if (Operation && Operation->info().isConvergent())
      use({Result[Lane]}, 1, Active);
    Columns.push_back({E->type().scalar(), Result[Lane]});
    for (const Operand Values : Columns)
      Check->observeValues(E, Values, Active);
  }
  return Result;
}

Register Machine::evaluateBitcast(const Expr *E, MemberSet &Active) {
  const Register Bits = evaluate(E->operand(0), Active);
  for (unsigned Lane = 0; Check && Lane < E->type().lanes(); ++Lane)
    Check->observeValues(E, {E->operand(0)->type().scalar(), Bits[Lane]}, Active);
  return Bits;
}

Register Machine::evaluateShortCircuit(const OpExpr *E, MemberSet &Active) {
  const Register Result = evaluateCopy(E->operand(0), Active);
  MemberSet False = takeZeros(Active, Result[0]);
  if (MemberSet &Undecided = E->op() == Op::LogicalAnd ? Active : False; !Undecided.empty())
    evaluateInto(Result, E->operand(1), Undecided);
  moveAll(False, Active);
  return Result;
}

Register Machine::evaluateVector(const Expr *E, MemberSet &Active) {
  Register Result = {};
  for (unsigned Lane = 0; Lane < E->type().lanes(); ++Lane)
    Result[Lane] =
        Lane < E->operands().size() ? evaluateCopy(E->operand(Lane), Active)[0] : Result[0];
  return Result;
}

void Machine::bindArgument(const Buffer *Param, const Buffer *Argument, Members Active) {
  Memory *Given = Buffers.at(Argument);
  Buffers[Param] = Given;
  for (const auto [Axis, Extent] : llvm::enumerate(Param->Shape))
    if (const Variable *Size = asVariable(Extent))
      Variables[Size] =
          evaluateUniform(Param->rank() == 1 ? Given->length() : Given->extents()[Axis], Active);
}

Register Machine::evaluateCall(const CallExpr *E, MemberSet &Active) {
  Activation Callee = {Stack.push(E->type().lanes()), {}};
  const RegisterStack::Scope Temporary(Stack);
  // An argument may call the same function, so none is bound until all are known.
  SmallVector<Register> Values;
  for (const Expr *Argument : E->operands())
    Values.push_back(asBuffer(Argument) ? Register() : evaluate(Argument, Active));
  for (const auto [Param, Argument, Given] : llvm::zip(E->callee()->Params, E->operands(), Values))
    if (const auto *Whole = dyn_cast<Buffer>(Param))
      bindArgument(Whole, asBuffer(Argument), Active);
    else
      Variables[Param] = Given;

  const llvm::SaveAndRestore Inside(Routine, &Callee);
  Calls.push_back(E);
  execute(E->callee()->Body, Active);
  Calls.pop_back();
  moveAll(Callee.Returned, Active);
  return Callee.Result;
}

} // namespace vyre::interp
