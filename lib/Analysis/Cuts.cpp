#include "vyre/Analysis/Cuts.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

bool HostKnowledge::knows(const Expr *E) const {
  if (const Variable *Read = asVariable(E))
    return Read->isHostValue() || Known.contains(Read);
  if (const auto *Id = dyn_cast<BuiltinExpr>(E))
    return isRankId(Id->id()) || E->has(Effect::AsksGridSize);
  return !E->has(Effect::ReadsMemory | Effect::SeesSubgroup | Effect::Calls) &&
         llvm::all_of(E->operands(), [&](const Expr *Operand) { return knows(Operand); });
}

bool HostKnowledge::learn(const Stmt *S) {
  const auto *Declared = dyn_cast_if_present<Variable>(declaredBy(S));
  if (!Declared || Declared->Role == VariableKind::Var ||
      !llvm::all_of(S->operands(), [&](const Expr *E) { return knows(E); }))
    return false;
  Known.insert(Declared);
  return true;
}

static Location firstCutIn(const Stmt *Root) {
  for (const Block Inner : Root->blocks())
    for (const Stmt *S : Inner)
      if (S->has(Effect::Cuts))
        return firstCutIn(S);
  return Root->loc();
}

static void checkCuts(Block Body, HostKnowledge &Host, Diagnostics &Diags) {
  for (const Stmt *S : Body) {
    Host.learn(S);
    const auto *Called = dyn_cast<IntrinsicStmt>(S);
    if (!S->has(Effect::Cuts) || (S->blocks().empty() && (!Called || Called->isTreeStep())))
      continue;
    const auto *Unknown =
        llvm::find_if(S->operands(), [&](const Expr *E) { return !Host.knows(E); });
    const auto Report = [&](Location Loc, StringRef Why) {
      Diags
          .error(firstCutIn(S), "this cuts the kernel into launches, but the host cannot follow it")
          .fix("put it at the top level, or in a 'for' whose bounds are sizes and scalars")
          .note(Loc, "{}", Why);
    };
    if (isa<WhileStmt>(S))
      Report(S->loc(), "it is inside this 'while'");
    else if (Unknown != S->operands().end())
      Report((*Unknown)->loc(), "only the device knows this value");
    else if (S->isLoop() && summarize(S->blocks()[0]).has(Effect::Breaks | Effect::Continues))
      Report(S->loc(), "this loop has a 'break' or a 'continue'");
    else
      for (const Block Inner : S->blocks())
        checkCuts(Inner, Host, Diags);
  }
}

bool verifyCuts(Block Body, Diagnostics &Diags) {
  const size_t ErrorsBefore = Diags.errorCount();
  HostKnowledge Host;
  if (summarize(Body).has(Effect::Cuts))
    checkCuts(Body, Host, Diags);
  return Diags.errorCount() == ErrorsBefore;
}

} // namespace vyre
