#include "BodyEmitter.h"
#include "Partition.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::spirv {

Id BodyEmitter::emitKernel() {
  State.Crossing = crossingDeclarations(State.K.Body);
  State.Memory.copyPushArrays(Code);
  emit(State.K.Body);
  return Code.finish(State.K.Name);
}

void BodyEmitter::emit(Block Body) {
  for (const Part &Next : partition(Body)) {
    if (Next.IsFunction && Code.isReachable())
      emitAsFunction(Next.Statements);
    else
      for (const Stmt *S : Next.Statements)
        emit(S);
  }
}

void BodyEmitter::emitAsFunction(Block Part) {
  BodyEmitter Callee(State);
  for (const Stmt *S : Part)
    Callee.emit(S);
  Code.compute(spv::Op::OpFunctionCall, Module.type(Type::Void), {Callee.Code.finish("part")});
}

void BodyEmitter::store(const Variable *Target, Id NewValue) {
  Code.perform(spv::Op::OpStore, {State.Addresses.at(Target), NewValue});
}

void BodyEmitter::define(const Variable *Declared, Id Init) {
  const bool Crosses = State.Crossing.contains(Declared);
  if (Declared->Role == VariableKind::Let && !Crosses) {
    State.Values[Declared] = Init;
    return Module.name(Init, Declared->Name);
  }
  const Id OfType = Module.type(Declared->Ty);
  State.Addresses[Declared] =
      Crosses ? Module.globalVariable(StorageClass::Private, OfType, Declared->Name)
              : Code.variable(OfType, Declared->Name);
  store(Declared, Init);
}

void BodyEmitter::emit(const Stmt *S) {
  if (!Code.isReachable())
    return;
  Module.At = S->loc();
  if (!State.HasReachedResults && S->has(Effect::ReadsMemory | Effect::WritesMemory))
    forEachAccess(S, [&](const MemoryAccess &Use) {
      State.HasReachedResults |= Use.Place.Target->isResult();
    });
  switch (S->kind()) {
  case StmtKind::Let:
    return define(cast<LetStmt>(S)->variable(), emit(S->operand(0)));
  case StmtKind::Assign:
    return store(cast<AssignStmt>(S)->variable(), emit(S->operand(0)));
  case StmtKind::Declare:
    if (const Buffer *Declared = cast<DeclareStmt>(S)->buffer(); State.Matrices.contains(Declared))
      declareMatrix(Declared);
    else if (Declared->Role == BufferKind::Local)
      State.Memory.allocateLocal(Code, Declared,
                                 State.Crossing.contains(Declared) ? StorageClass::Private
                                                                   : StorageClass::Function);
    return;
  case StmtKind::Store:
    return emitStore(cast<StoreStmt>(S));
  case StmtKind::Eval:
    emit(S->operand(0));
    return;
  case StmtKind::If: {
    const auto *Branch = cast<IfStmt>(S);
    const auto Else = [&] { emit(Branch->elseBody()); };
    return Code.ifElse(
        emit(Branch->condition()), [&] { emit(Branch->thenBody()); },
        Branch->elseBody().empty() ? FunctionWriter::Emitter() : Else);
  }
  case StmtKind::For:
    return emitFor(cast<ForStmt>(S));
  case StmtKind::While:
    return Code.loop(
        spv::LoopControlMask::MaskNone, [&] { return emit(S->operand(0)); },
        [&] { emit(S->blocks()[0]); }, [] {});
  case StmtKind::Block:
    return emit(S->blocks()[0]);
  case StmtKind::Break:
    return Code.breakLoop();
  case StmtKind::Continue:
    return Code.continueLoop();
  case StmtKind::Return:
    return Code.leave();
  case StmtKind::Barrier:
    return emitBarrier();
  case StmtKind::Intrinsic:
    return S->has(Effect::UsesMatrices) ? emitMatrixOperation(cast<IntrinsicStmt>(S))
                                        : emitReport(cast<IntrinsicStmt>(S));
  case StmtKind::Launch:
    llvm_unreachable("only a pipeline launches");
  }
}

/// A count below the end cannot wrap by a step of 1. A longer step stops at the end.
Id BodyEmitter::nextCount(const ForStmt *S, Id Count, Id End, Id Step) {
  const Type T = S->counter()->Ty;
  if (asInteger(S->step()) == 1)
    return Math.apply(Op::Add, T, {Count, Step});
  const Type Unsigned = Type::integer(T.bits(), /*IsSigned=*/false);
  const Id Left = Math.bitcast(Math.apply(Op::Sub, T, {End, Count}), T, Unsigned);
  const Id Taken = Math.apply(Op::Min, Unsigned, {Left, Math.bitcast(Step, T, Unsigned)});
  return Math.apply(Op::Add, T, {Count, Math.bitcast(Taken, Unsigned, T)});
}

void BodyEmitter::emitFor(const ForStmt *S) {
  const Variable *Counter = S->counter();
  const Type T = Counter->Ty;
  Id Begin = emit(S->begin());
  const Id End = emit(S->end());
  const Id Step = emit(S->step());
  if (asInteger(S->step()).value_or(0) <= 0)
    Begin =
        Math.apply(Op::Select, T, {Math.apply(Op::Gt, T, {Step, Math.constant(T, 0)}), Begin, End});
  define(Counter, Begin);
  // A driver that unrolls across barriers piles up loads until it runs out of registers.
  const spv::LoopControlMask Hint = S->wantsUnrolling() ? spv::LoopControlMask::Unroll
                                    : S->has(Effect::Barrier) && !isa<LiteralExpr>(S->end())
                                        ? spv::LoopControlMask::DontUnroll
                                        : spv::LoopControlMask::MaskNone;
  Code.loop(
      Hint, [&] { return Math.apply(Op::Lt, T, {read(Counter), End}); }, [&] { emit(S->body()); },
      [&] { store(Counter, nextCount(S, read(Counter), End, Step)); });
}

} // namespace vyre::spirv
