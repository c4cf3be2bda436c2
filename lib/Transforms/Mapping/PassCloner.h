// Copies the body of a shared loop for one pass, which works on a member's own partial results.

#ifndef VYRE_LIB_TRANSFORMS_MAPPING_PASSCLONER_H
#define VYRE_LIB_TRANSFORMS_MAPPING_PASSCLONER_H

#include "Reductions.h"

#include "vyre/IR/Rewriter.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

/// What one member has found so far.
struct PartialResults {
  /// For each accumulator, and for each selection.
  SmallVector<const Variable *, 2> Totals, Bests;
  /// For each selection: 0, or the rank of the pass that gave the best.
  SmallVector<const Variable *, 2> Ranks;
};

/// Highest for the pass that wins a tie, and never 0.
inline Formula rankOfPass(const Selection &Chosen, Formula Pass) {
  return Chosen.PrefersFirst ? Pass ^ UINT32_MAX : Pass + 1;
}
inline Formula passOfRank(const Selection &Chosen, Formula Rank) {
  return Chosen.PrefersFirst ? Rank ^ UINT32_MAX : Rank - 1;
}

class PassCloner : public Cloner {
public:
  PassCloner(Builder &B, const LoopReductions &Loop, const PartialResults &Own, Formula Pass)
      : Cloner(B), Loop(Loop), Own(Own), Pass(Pass) {
    for (auto [Each, Part] : llvm::zip(Loop.Accumulators, Own.Totals))
      replace(Each.Total, Part);
    for (auto [Each, Part] : llvm::zip(Loop.Selections, Own.Bests))
      replace(Each.Best, Part);
  }

  void rewriteStmt(const Stmt *S) override {
    const auto *Found =
        llvm::find_if(Loop.Selections, [&](const Selection &Each) { return Each.Site == S; });
    if (Found == Loop.Selections.end())
      return Cloner::rewriteStmt(S);
    B.ifThen(rewriteExpr(S->operand(0)), [&] {
      for (const Stmt *Inner : Found->Site->thenBody())
        if (cast<AssignStmt>(Inner)->variable() == Found->Best)
          rewriteChildren(Inner);
      B.assign(Own.Ranks[Found - Loop.Selections.begin()], rankOfPass(*Found, Pass));
    });
  }

private:
  const LoopReductions &Loop;
  const PartialResults &Own;
  Formula Pass;
};

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_MAPPING_PASSCLONER_H
