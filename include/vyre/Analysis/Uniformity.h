// Finds the control flow on which the invocations of a workgroup may disagree.

#ifndef VYRE_ANALYSIS_UNIFORMITY_H
#define VYRE_ANALYSIS_UNIFORMITY_H

#include "vyre/IR/Module.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace vyre {

/// Why invocations may part ways: a condition or loop bound, and the id or atomic that feeds it.
struct Divergence {
  const Expr *Condition = nullptr;
  const Expr *Source = nullptr;

  explicit operator bool() const { return Source; }
};

/// A load at a uniform index counts as uniform. So does the code after a kernel's `return`, because
/// an invocation that has returned counts as arrived at every barrier.
class Uniformity {
public:
  explicit Uniformity(const Kernel &K);

  /// Whether the bodies of an `if` or a loop may run for only some invocations.
  bool isDivergent(const Stmt *S) const { return Divergent.contains(S); }

  /// Of a variable that the kernel itself declares.
  bool isUniform(const Variable *Named) const { return !Varying.contains(Named); }

  /// The barriers, and the calls of functions with barriers, that only some invocations may reach.
  const llvm::MapVector<const Node *, Divergence> &divergentBarriers() const { return Barriers; }

private:
  class Walker;

  llvm::DenseSet<const Decl *> Varying;
  llvm::DenseSet<const Stmt *> Divergent;
  llvm::MapVector<const Node *, Divergence> Barriers;
};

} // namespace vyre

#endif // VYRE_ANALYSIS_UNIFORMITY_H
