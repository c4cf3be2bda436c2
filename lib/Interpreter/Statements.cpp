// Control flow. Members that part ways run one after the other, and meet again where it ends.

#include "Machine.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::interp {

void Machine::execute(Block Body, MemberSet &Active) {
  const RegisterStack::Scope Declared(Stack);
  if (HasResumes) {
    const auto IsResume = [](const Stmt *S) { return asIntrinsic(S, Intrinsic::Resume); };
    const size_t Outer = Ahead.size();
    for (const Stmt *S : llvm::make_filter_range(llvm::reverse(Body), IsResume))
      Ahead.push_back({cast<IntrinsicStmt>(S)->text(), {}});
    while (Ahead.size() > Outer) {
      const Block Skippable = Body.take_until(IsResume);
      executeUpToResume(Skippable, Active);
      Body = Body.drop_front(Skippable.size() + 1);
    }
  }
  for (const Stmt *S : Body) {
    if (!step(Active, S->loc()))
      return;
    execute(S, Active);
  }
}

/// What these statements declare is in scope after the `resume`, as zeros for whoever skipped it.
void Machine::executeUpToResume(Block Body, MemberSet &Active) {
  for (const Stmt *S : Body) {
    const bool Runs = step(Active, S->loc());
    if (const auto *Let = dyn_cast<LetStmt>(S)) {
      const unsigned Lanes = Let->variable()->Ty.lanes();
      const Register Own = Variables[Let->variable()] = Stack.push(Lanes);
      for (unsigned Lane = 0; Lane < Lanes; ++Lane)
        fill(Own[Lane], 0, Everyone);
      if (Runs)
        evaluateInto(Own, Let->value(), Active);
    } else if (const auto *Declare = dyn_cast<DeclareStmt>(S)) {
      declare(Declare->buffer(), Everyone);
    } else if (Runs) {
      execute(S, Active);
    }
  }
  moveAll(Ahead.back().Waiting, Active);
  Ahead.pop_back();
}

void Machine::evaluateInto(const Register &Target, const Expr *E, MemberSet &Active) {
  const RegisterStack::Scope Temporary(Stack);
  const Register Values = evaluate(E, Active);
  copy(Target, Values, E->type().lanes(), Active);
  Stack.copyMarks(Target, Values, E->type().lanes(), Active);
}

Register Machine::evaluateCopy(const Expr *E, MemberSet &Active) {
  const Register Own = Stack.push(E->type().lanes());
  evaluateInto(Own, E, Active);
  return Own;
}

void Machine::execute(const Stmt *S, MemberSet &Active) {
  if (const auto *Let = dyn_cast<LetStmt>(S)) {
    const Register Own = evaluateCopy(Let->value(), Active);
    Variables[Let->variable()] = Own;
    return;
  }
  const RegisterStack::Scope Temporary(Stack);
  switch (S->kind()) {
  case StmtKind::Let:
    llvm_unreachable("its register outlives the statement");
  case StmtKind::Declare:
    return declare(cast<DeclareStmt>(S)->buffer(), Active);
  case StmtKind::Assign:
    return evaluateInto(Variables.lookup(cast<AssignStmt>(S)->variable()), S->operand(0), Active);
  case StmtKind::Store:
    return store(cast<StoreStmt>(S), Active);
  case StmtKind::Eval:
    evaluate(S->operand(0), Active);
    return;
  case StmtKind::If:
    return executeIf(cast<IfStmt>(S), Active);
  case StmtKind::For:
    return executeFor(cast<ForStmt>(S), Active);
  case StmtKind::While:
    return executeLoop(S, Active, [&] { return evaluateAndUse(S->operand(0), Active)[0]; }, [] {});
  case StmtKind::Block:
    return execute(cast<BlockStmt>(S)->body(), Active);
  case StmtKind::Break:
    return moveAll(Active, Loop->Broken);
  case StmtKind::Continue:
    return moveAll(Active, Loop->Continued);
  case StmtKind::Return:
    if (const Expr *Result = cast<ReturnStmt>(S)->value())
      evaluateInto(Routine->Result, Result, Active);
    return moveAll(Active, Routine->Returned);
  case StmtKind::Barrier:
    return executeBarrier(S, Active);
  case StmtKind::Launch:
    llvm_unreachable("only a pipeline launches");
  case StmtKind::Intrinsic:
    return executeIntrinsic(cast<IntrinsicStmt>(S), Active);
  }
}

void Machine::executeIf(const IfStmt *S, MemberSet &Active) {
  MemberSet Others = takeZeros(Active, evaluateAndUse(S->condition(), Active)[0]);
  execute(S->thenBody(), Active);
  execute(S->elseBody(), Others);
  moveAll(Others, Active);
}

/// Counts down the distance to the end, which cannot wrap.
void Machine::executeFor(const ForStmt *S, MemberSet &Active) {
  const Register Counter = evaluateCopy(S->begin(), Active);
  Cell *Distance = evaluateCopy(S->end(), Active)[0];
  const Cell *Step = evaluateCopy(S->step(), Active)[0];
  Variables[S->counter()] = Counter;
  use({Counter[0], Distance}, 2, Active);

  const Type Counted = S->counter()->Ty;
  const Cell Mask = llvm::maskTrailingOnes<Cell>(Counted.bits());
  // Flipping the sign bit puts signed numbers into the order of their bits.
  const Cell Sign = Counted.isSigned() ? Mask ^ (Mask >> 1) : 0;
  for (const uint32_t Member : Active) {
    const Cell Begin = Counter[0][Member] ^ Sign;
    const Cell End = Distance[Member] ^ Sign;
    Distance[Member] = (Step[Member] ^ Sign) > Sign && Begin < End ? End - Begin : 0;
  }
  const auto Advance = [&] {
    for (const uint32_t Member : Active) {
      Counter[0][Member] = (Counter[0][Member] + Step[Member]) & Mask;
      Distance[Member] -= std::min(Distance[Member], Step[Member]);
    }
  };
  executeLoop(S, Active, [&] { return Distance; }, Advance);
}

void Machine::executeLoop(const Stmt *S, MemberSet &Active, function_ref<const Cell *()> Test,
                          function_ref<void()> Advance) {
  LoopExits Exits;
  const llvm::SaveAndRestore Innermost(Loop, &Exits);
  while (step(Active, S->loc())) {
    const RegisterStack::Scope Temporary(Stack);
    MemberSet Finished = takeZeros(Active, Test());
    moveAll(Finished, Exits.Broken);
    execute(S->blocks()[0], Active);
    moveAll(Exits.Continued, Active);
    Advance();
  }
  moveAll(Exits.Broken, Active);
}

void Machine::executeBarrier(const Stmt *S, Members Active) {
  if (const size_t Missing = Launch.width() - InKernel.Returned.size() - Active.size(); Missing > 0)
    Report.missedBarrier(eventOf(S, Active.front()), Missing);
  ++Interval;
  if (Handoffs *Order = handoffs())
    Order->passBarrier();
}

} // namespace vyre::interp
