#include "vyre/Analysis/Pitfalls.h"

#include "vyre/Analysis/Elements.h"
#include "vyre/Analysis/Forms.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

static void warnOfShapelessResults(const Kernel &K, Diagnostics &Diags) {
  const SmallVector<BoundBuffer> Bindings = bindingsOf(K);
  if (!Bindings.empty() &&
      llvm::all_of(Bindings, [](const BoundBuffer &Bound) { return Bound.Target->lacksShape(); }))
    Diags
        .warning(Bindings[0].Target->Loc,
                 "no other buffer gives '{}' a length, so it has at most one element",
                 Bindings[0].Target->Name)
        .fix("give it a shape, as in '{}[n]'", Bindings[0].Target->Ty);
}

static void warnOfMissingAxis(const Kernel &K, Diagnostics &Diags) {
  bool HasWarned = false;
  forEachExpr(K.Body, [&](const Expr *E) {
    const auto *Id = dyn_cast<BuiltinExpr>(E);
    if (Id && Id->id() == Builtin::GlobalId && Id->axis() > 0 && !std::exchange(HasWarned, true))
      Diags
          .warning(E->loc(), "'global_id.{}' is always 0, because '{}' has no grid",
                   AxisNames[Id->axis()], K.Name)
          .fix("write one after its parameters, as in 'grid(columns, rows)'");
  });
}

/// The results set the default grid, although it is the input that a scatter runs through.
static void warnOfShortScatter(const Kernel &K, Diagnostics &Diags) {
  if (summarize(K.Body).has(Effect::Atomic | Effect::Calls))
    return;
  const ElementUses Uses(K);
  const Buffer *Walked = nullptr;
  for (const auto &[Memory, Use] : Uses.buffers())
    if (!Walked && Use.Own && !Memory->isResult() && !Memory->Shape.empty())
      Walked = Memory;
  const auto MaySetTheGrid = [&](const BoundBuffer &Bound) {
    return Bound.Target->isResult() &&
           (Bound.Target->Shape.empty() || Uses.buffers().lookup(Bound.Target).Own ||
            std::ranges::equal(Bound.Target->Shape, Walked->Shape, isSameTree));
  };
  if (!Walked || llvm::any_of(bindingsOf(K), MaySetTheGrid))
    return;

  Forms Known(K.Body);
  const auto IsFromData = [&](const Expr *Index) {
    return !Known.isFixed(Known.of(Index),
                          [](const Variable *Input) { return Input->Role == VariableKind::Let; });
  };
  bool HasWarned = false;
  forEachAccess(K.Body, [&](const MemoryAccess &Use) {
    if (Use.How == MemoryAccess::Kind::Store && Use.Place.Target->isResult() &&
        llvm::any_of(Use.Indices, IsFromData) && !std::exchange(HasWarned, true))
      Diags
          .warning(
              K.Loc,
              "'{}' has no grid, so it runs for each element of its longest result, not of '{}'",
              K.Name, Walked->Name)
          .fix("write 'grid(len({}))' after its parameters", Walked->Name);
  });
}

static void warnOfBackwardLoops(const Routine *R, Diagnostics &Diags) {
  forEachStmt(R->Body, [&](const Stmt *S) {
    const auto *Loop = dyn_cast<ForStmt>(S);
    if (Loop && asInteger(Loop->step()).value_or(0) < 0)
      Diags.warning(Loop->step()->loc(), "a loop with a negative step runs no pass")
          .fix("count upwards, and use 'n - 1 - {}'", Loop->counter()->Name);
  });
}

void warnOfPitfalls(const Module &M, Diagnostics &Diags) {
  if (const Kernel *K = M.findKernel(M.entry()->Name))
    warnOfShapelessResults(*K, Diags);
  const Module Used = withoutUnreachable(M);
  for (const Kernel *K : Used.Kernels) {
    warnOfBackwardLoops(K, Diags);
    if (K->Grid.empty() && !K->Workgroup) {
      warnOfMissingAxis(*K, Diags);
      warnOfShortScatter(*K, Diags);
    }
  }
  for (const Function *F : Used.Functions)
    warnOfBackwardLoops(F, Diags);
  for (const Pipeline *P : Used.Pipelines)
    warnOfBackwardLoops(P, Diags);
}

} // namespace vyre
