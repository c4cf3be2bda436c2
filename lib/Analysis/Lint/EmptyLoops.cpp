// Loops that run no iteration where some were meant: they count down, or their start has wrapped.

#include "Rules.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre::linting {

static bool isNegative(const Polynomial &Value, const Symbols &Table) {
  return Value != 0 && Table.isNonNegative(0 - Value);
}

/// A value in the first invocation, and in the first iteration of each loop from 0.
static Polynomial atTheStart(const Polynomial &Value, const Symbols &Table) {
  Polynomial Rest = Value;
  for (const Polynomial::Term &Summand : Value.terms())
    if (llvm::any_of(Summand.atoms(), [&](Atom Factor) {
          const Symbol &Named = Table[Factor];
          return (Named.What == Symbol::Kind::Id && Named.From.Direct != 0) ||
                 (Named.What == Symbol::Kind::Counter && Named.Operands[0] == 0);
        }))
      Rest = Rest - polynomialOf(Summand);
  // What is left may follow the same id, as in `i - i % 4`.
  return Table.isHost(Rest) ? Rest : Value;
}

static bool countsDown(const LoopRun &Run, const ForStmt *Loop, const Symbols &Table) {
  const Polynomial Excess = Run.Begin - Run.End;
  // A function may well be called with an empty range.
  if (Run.IsInFunction && !isa<LiteralExpr>(Loop->end()) && Run.End.asConstant())
    return false;
  if (Run.IsInFunction && !isa<LiteralExpr>(Loop->begin()) && Run.Begin.asConstant())
    return false;
  // An end below zero wraps, and the loop then runs.
  if (Loop->counter()->Ty.isUnsigned() && isNegative(Run.End, Table))
    return false;
  if (Run.End == 0 && !Excess.asConstant())
    return Loop->counter()->Ty.isUnsigned() || Table.isNonNegative(Excess + 1);
  // `n..1`, for a size or a scalar.
  if (Run.End == 1 && Run.Step == 1 && !Excess.asConstant() && Table.isHost(Run.Begin))
    return Table.isNonNegative(Excess + 2);
  return Excess != 0 && Table.isNonNegative(Excess);
}

void checkLoops(Footprint &Found, Diagnostics &Diags) {
  const Symbols &Table = Found.Table;
  // Where a condition guards a store, the result of a loop at an edge may never be used.
  const bool StoresAlways = llvm::none_of(Found.Touches, [](const Touch &Access) {
    return Access.Writes && Access.Under->IsConditional && Access.Under->Guarded != 0;
  });
  llvm::DenseSet<const Node *> Reported;
  for (const LoopRun &Run : Found.Loops) {
    const auto *Loop = static_cast<const ForStmt *>(Run.Site);
    const Variable *Counter = Loop->counter();
    if (Reported.contains(Loop))
      continue;
    const bool SeesEdge = StoresAlways && !Run.Under->IsConditional;
    const Polynomial Begin = SeesEdge ? atTheStart(Run.Begin, Table) : Run.Begin;
    const Polynomial End = SeesEdge ? atTheStart(Run.End, Table) : Run.End;
    if (Run.Step == 0 || isNegative(Run.Step, Table))
      Diags.error(Loop->step()->loc(), "a loop whose step is not positive does not count down")
          .fix("count down with 'for {} in reverse(0..n)'", Counter->Name);
    else if (Counter->Ty.isUnsigned() && isNegative(Begin, Table) && Table.isNonNegative(End))
      Diags
          .error(Loop->begin()->loc(),
                 "this start goes below 0, where a {} wraps, and the loop then runs no iteration",
                 Counter->Ty)
          .fix("convert the operands of both bounds with 'i32(...)', or count from 0 and subtract "
               "in the body");
    else if (countsDown(Run, Loop, Table))
      Diags.error(Loop->begin()->loc(), "this loop starts past its end, so it runs no iteration")
          .fix("put the lower bound first, and count down with 'for {} in reverse(0..n)'",
               Counter->Name);
    else
      continue;
    Reported.insert(Loop);
  }
}

} // namespace vyre::linting
