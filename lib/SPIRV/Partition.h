// Cuts a very long list of statements into functions. SPIR-V's validator takes time that grows with
// the square of a function's branches; drivers inline the functions again.

#ifndef VYRE_LIB_SPIRV_PARTITION_H
#define VYRE_LIB_SPIRV_PARTITION_H

#include "vyre/IR/Module.h"

#include "llvm/ADT/DenseSet.h"

namespace vyre::spirv {

struct Part {
  Block Statements;
  bool IsFunction;
};

/// A list with few branches is one part, which stays where it is.
SmallVector<Part, 1> partition(Block Body);

/// Whether this is a `&&` or `||` whose right side must not run unless it matters.
inline bool branchesAround(const Expr *E) {
  const auto *Lazy = dyn_cast<OpExpr>(E);
  return Lazy && Lazy->info().Traits == OpTraits::ShortCircuit &&
         E->operand(1)->has(Effect::ReadsMemory | Effect::SeesSubgroup);
}

/// The levels of control flow as Mesa sees them: it puts what follows a `return` or a `continue`
/// under a condition, up to the end of the function or the loop.
unsigned nestingOf(Block Body);

/// The declarations that are mentioned outside the function that they end up in.
llvm::DenseSet<const Decl *> crossingDeclarations(Block Body);

} // namespace vyre::spirv

#endif // VYRE_LIB_SPIRV_PARTITION_H
