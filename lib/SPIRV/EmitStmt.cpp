#include "BodyEmitter.h"
#include "Partition.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

#include "llvm/Support/SaveAndRestore.h"
#include <algorithm>
#include <functional>

namespace vyre::spirv {

Id BodyEmitter::emitKernel() {
  State.Crossing = crossingDeclarations(State.K.Body);
  for (auto [Index, Message] : llvm::enumerate(State.Entry.Failures))
    State.FailureNumbers[Message] = Index + 1;
  State.Memory.copyPushArrays(Code);
  emit(State.K.Body);
  return Code.finish(State.K.Name);
}

void BodyEmitter::emit(Block Body) {
  const SmallVector<Part, 1> Parts = partition(Body);
  for (ArrayRef<Part> Rest = Parts; !Rest.empty() && Code.isReachable();) {
    const ArrayRef<Part> Functions = Rest.take_while(std::mem_fn(&Part::IsFunction));
    if (Functions.empty())
      for (const Stmt *S : Rest.front().Statements)
        emit(S);
    else
      emitAsFunctions(Functions);
    Rest = Rest.drop_front(std::max<size_t>(Functions.size(), 1));
  }
}

/// A part that returns sets a flag, which skips the other parts and then makes the caller return.
void BodyEmitter::emitAsFunctions(ArrayRef<Part> Parts) {
  const Id Bool = Module.type(Type::Bool);
  std::optional<Id> Flag;
  for (const Part &Next : Parts) {
    if (!Flag && summarize(Next.Statements).has(Effect::Returns)) {
      Flag = Module.globalVariable(StorageClass::Private, Bool, "running");
      Code.perform(spv::Op::OpStore, {*Flag, Module.constant(Value::fromBool(true))});
    }
    BodyEmitter Callee(State);
    Callee.Running = Flag;
    for (const Stmt *S : Next.Statements)
      Callee.emit(S);
    const Id Function = Callee.Code.finish("part");
    const auto Call = [&] {
      Code.compute(spv::Op::OpFunctionCall, Module.type(Type::Void), {Function});
    };
    if (Flag)
      Code.ifElse(Code.compute(spv::Op::OpLoad, Bool, {*Flag}), Call);
    else
      Call();
  }
  if (Flag)
    Code.ifElse(Code.compute(spv::Op::OpLoad, Bool, {*Flag}), [] {}, [&] { emitReturn(); });
}

void BodyEmitter::emitReturn() {
  if (Running)
    Code.perform(spv::Op::OpStore, {*Running, Module.constant(Value::fromBool(false))});
  Code.leave();
}

void BodyEmitter::store(const Variable *Target, Id NewValue) {
  Code.perform(spv::Op::OpStore, {State.Addresses.at(Target),
                                  Math.bitcast(NewValue, Target->Ty, heldType(Target->Ty))});
}

void BodyEmitter::define(const Variable *Declared, Id Init) {
  const bool Crosses = State.Crossing.contains(Declared);
  if (Declared->Role == VariableKind::Let && !Crosses) {
    State.Values[Declared] = Math.bitcast(Init, Declared->Ty, heldType(Declared->Ty));
    return Module.name(State.Values[Declared], Declared->Name);
  }
  const Id OfType = Module.type(heldType(Declared->Ty));
  State.Addresses[Declared] =
      Crosses ? Module.globalVariable(StorageClass::Private, OfType, Declared->Name)
              : Code.variable(OfType, Declared->Name);
  store(Declared, Init);
}

void BodyEmitter::emit(const Stmt *S) {
  if (!Code.isReachable())
    return;
  const llvm::SaveAndRestore Here(Module.At, S->loc());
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
    return emitReturn();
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
  // A driver that unrolls across barriers or matrices piles up loads until it runs out of
  // registers.
  const spv::LoopControlMask Hint =
      S->wantsUnrolling() ? spv::LoopControlMask::Unroll
      : S->has(Effect::Barrier | Effect::UsesMatrices) && !isa<LiteralExpr>(S->end())
          ? spv::LoopControlMask::DontUnroll
          : spv::LoopControlMask::MaskNone;
  Code.loop(
      Hint, [&] { return Math.apply(Op::Lt, T, {read(Counter), End}); }, [&] { emit(S->body()); },
      [&] { store(Counter, nextCount(S, read(Counter), End, Step)); });
}

} // namespace vyre::spirv
