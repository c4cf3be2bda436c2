// Where `barrier(grid)` and collectives may cut a kernel into launches.

#ifndef VYRE_ANALYSIS_CUTS_H
#define VYRE_ANALYSIS_CUTS_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

#include "llvm/ADT/DenseSet.h"

namespace vyre {

/// The variables of a kernel's body whose values the host can work out as well.
class HostKnowledge {
public:
  bool knows(const Expr *E) const;
  /// Takes note of a `let` or a `for`, and says whether the host knows what it declares.
  bool learn(const Stmt *S);

private:
  llvm::DenseSet<const Variable *> Known;
};

/// Reports each cut under control flow that the host cannot follow. Calls are not entered.
bool verifyCuts(Block Body, Diagnostics &Diags);

} // namespace vyre

#endif // VYRE_ANALYSIS_CUTS_H
