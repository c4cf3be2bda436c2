#include "BodyEmitter.h"
#include "Partition.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/ErrorHandling.h"

namespace vyre::spirv {

Id BodyEmitter::read(const Variable *Source) {
  if (Source->isHostValue())
    return load(State.Memory.parameter(Code, Source), Source->Ty);
  const Type Held = heldType(Source->Ty);
  if (const Id Address = State.Addresses.lookup(Source))
    return load({Address, Held}, Source->Ty);
  return Math.bitcast(State.Values.at(Source), Held, Source->Ty);
}

Id BodyEmitter::emitInSight(const Expr *E) {
  Module.At = E->loc();
  const Type T = E->type();
  switch (E->kind()) {
  case ExprKind::Literal:
    return Module.constant(cast<LiteralExpr>(E)->value());
  case ExprKind::Ref:
    return read(asVariable(E));
  case ExprKind::Builtin:
    return load(
        State.Memory.builtin(Code, cast<BuiltinExpr>(E)->id(), cast<BuiltinExpr>(E)->axis()), T);
  case ExprKind::Length: {
    const Buffer *Measured = cast<LengthExpr>(E)->buffer();
    const std::optional<uint64_t> Count = Measured->constantLength();
    return Count ? Module.u32(*Count) : load(State.Memory.parameter(Code, Measured), T);
  }
  case ExprKind::Op:
    return emitOp(cast<OpExpr>(E));
  case ExprKind::Cast:
    return emitCast(cast<CastExpr>(E));
  case ExprKind::Bitcast:
    return Math.bitcast(emit(E->operand(0)), E->operand(0)->type(), T);
  case ExprKind::Vector: {
    auto Lanes = llvm::map_to_vector(E->operands(), [&](const Expr *Lane) { return emit(Lane); });
    Lanes.resize(T.lanes(), Lanes.front());
    return Code.compute(spv::Op::OpCompositeConstruct, Module.type(T), {Lanes});
  }
  case ExprKind::Lane: {
    const Id Vector = emit(E->operand(0));
    return Code.compute(spv::Op::OpCompositeExtract, Module.type(T),
                        {Vector, cast<LaneExpr>(E)->lane()});
  }
  case ExprKind::Load:
    return emitLoad(cast<LoadExpr>(E));
  case ExprKind::Atomic:
    return emitAtomic(cast<AtomicExpr>(E));
  case ExprKind::Call:
  case ExprKind::Opaque:
    break;
  }
  llvm_unreachable("lowering inlines calls and refuses opaque nodes");
}

Id BodyEmitter::emitCast(const CastExpr *E) {
  const Type From = E->operand(0)->type();
  const Type To = E->type();
  const Id Operand = emit(E->operand(0));
  if (State.Hides.SignExtensions && From.scalar() == Type::I32 && To.isInteger() && To.bits() == 64)
    return Math.extendBySum(Operand, From, To);
  const Id Result = Math.convert(Operand, From, To);
  if (!State.Hides.Roundings || !roundsToF16(E))
    return Result;
  return Math.apply(Op::Mul, To, {Result, hide(Math.constant(To, 1), To, /*Decoy=*/3)});
}

Id BodyEmitter::emitOp(const OpExpr *E) {
  // A right side that only computes may as well be evaluated, which saves the branch.
  if (branchesAround(E)) {
    const Id Left = emit(E->operand(0));
    const Id Holds = Code.variable(Module.type(Type::Bool), "holds");
    Code.perform(spv::Op::OpStore, {Holds, Left});
    Code.ifElse(E->op() == Op::LogicalAnd ? Left : Math.apply(Op::Not, Type::Bool, Left),
                [&] { Code.perform(spv::Op::OpStore, {Holds, emit(E->operand(1))}); });
    return load({Holds, Type::Bool}, Type::Bool);
  }
  SmallVector<Id, 4> Arguments;
  for (unsigned Index = 0; Index < E->operands().size(); ++Index)
    Arguments.push_back(emitOperand(E, Index));
  Module.At = E->loc();
  if (E->op() == Op::SubgroupShuffle)
    Arguments.push_back(load(State.Memory.builtin(Code, Builtin::SubgroupSize, 0), Type::U32));
  return Math.apply(E->op(), E->operandType(), Arguments);
}

} // namespace vyre::spirv
