#include "BodyEmitter.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/ErrorHandling.h"

namespace vyre::spirv {

Id BodyEmitter::load(Pointer From, Type As) {
  return Math.fromStored(Code.compute(spv::Op::OpLoad, Module.type(From.Stored), {From.Address}),
                         From.Stored, As);
}

Id BodyEmitter::read(const Variable *Source) {
  if (Source->isHostValue())
    return load(State.Memory.parameter(Code, Source), Source->Ty);
  if (const Id Address = State.Addresses.lookup(Source))
    return load({Address, Source->Ty}, Source->Ty);
  return State.Values.at(Source);
}

Id BodyEmitter::emit(const Expr *E) {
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
    return Math.convert(emit(E->operand(0)), E->operand(0)->type(), T);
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
    return load(State.Memory.element(Code, cast<LoadExpr>(E)->access(), emit(E->operand(0))), T);
  case ExprKind::Atomic:
    return emitAtomic(cast<AtomicExpr>(E));
  case ExprKind::Call:
    break;
  }
  llvm_unreachable("calls are inlined before a kernel is encoded");
}

Id BodyEmitter::emitOp(const OpExpr *E) {
  // A right side that only computes may as well be evaluated, which saves the branch.
  if (E->info().Traits == OpTraits::ShortCircuit && E->operand(1)->has(Effect::ReadsMemory)) {
    const Id Left = emit(E->operand(0));
    const Id Holds = Code.variable(Module.type(Type::Bool), "holds");
    Code.perform(spv::Op::OpStore, {Holds, Left});
    Code.ifElse(E->op() == Op::LogicalAnd ? Left : Math.apply(Op::Not, Type::Bool, Left),
                [&] { Code.perform(spv::Op::OpStore, {Holds, emit(E->operand(1))}); });
    return load({Holds, Type::Bool}, Type::Bool);
  }
  const auto Arguments =
      llvm::map_to_vector(E->operands(), [&](const Expr *Operand) { return emit(Operand); });
  return Math.apply(E->op(), E->operandType(), Arguments);
}

static spv::Op instructionFor(AtomicOp Id, Type T) {
  switch (Id) {
  case AtomicOp::Add:
    return T.isFloat() ? spv::Op::OpAtomicFAddEXT : spv::Op::OpAtomicIAdd;
  case AtomicOp::Min:
    return T.isSigned() ? spv::Op::OpAtomicSMin : spv::Op::OpAtomicUMin;
  case AtomicOp::Max:
    return T.isSigned() ? spv::Op::OpAtomicSMax : spv::Op::OpAtomicUMax;
  case AtomicOp::And:
    return spv::Op::OpAtomicAnd;
  case AtomicOp::Or:
    return spv::Op::OpAtomicOr;
  case AtomicOp::Xor:
    return spv::Op::OpAtomicXor;
  case AtomicOp::Exchange:
  case AtomicOp::Store:
    return spv::Op::OpAtomicExchange;
  case AtomicOp::CompareExchange:
    return spv::Op::OpAtomicCompareExchange;
  case AtomicOp::Load:
    return spv::Op::OpAtomicLoad;
  case AtomicOp::Nand:
    break;
  }
  llvm_unreachable("expand-atomics leaves no such atomic");
}

Id BodyEmitter::emitAtomic(const AtomicExpr *E) {
  const Pointer Element = State.Memory.element(Code, E->access(), emit(E->operand(0)));
  const auto Values = llvm::map_to_vector(E->values(), [&](const Expr *Given) {
    return Math.toStored(emit(Given), E->type(), Element.Stored);
  });

  const bool IsShared = E->access().Target->Role == BufferKind::Shared;
  Module.At = E->loc();
  if (Element.Stored.isFloat())
    Module.require(IsShared ? Feature::SharedFloat32AtomicAdd : Feature::BufferFloat32AtomicAdd);
  if (Element.Stored.bits() == 64)
    Module.require(IsShared ? Feature::SharedInt64Atomics : Feature::BufferInt64Atomics);

  const Id Relaxed = Module.u32(0);
  Operands Arguments(Element.Address,
                     Module.scope(IsShared ? spv::Scope::Workgroup : spv::Scope::Device), Relaxed);
  // Compare-and-exchange has a second ordering, and takes the new value before the expected one.
  if (E->op() == AtomicOp::CompareExchange)
    Arguments.add(Relaxed);
  for (const Id Given : llvm::reverse(Values))
    Arguments.add(Given);
  const Id Old =
      Code.compute(instructionFor(E->op(), Element.Stored), Module.type(Element.Stored), Arguments);
  return Math.fromStored(Old, Element.Stored, E->type());
}

} // namespace vyre::spirv
