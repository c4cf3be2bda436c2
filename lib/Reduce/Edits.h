// A candidate of the reducer is the original with a set of edits, so nodes keep their identity.

#ifndef VYRE_LIB_REDUCE_EDITS_H
#define VYRE_LIB_REDUCE_EDITS_H

#include "vyre/IR/Builder.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace vyre::reducing {

/// Without its extents, a grid is `grid(1)`.
enum class Clause : uint8_t { FastMath, SubgroupSize, Workgroup, Grid, GridExtents };
using KernelClause = std::pair<const Kernel *, Clause>;

struct Edits {
  llvm::DenseSet<const Routine *> DroppedRoutines;
  /// Each takes its arguments with it.
  llvm::DenseSet<const Decl *> DroppedParams;
  std::set<KernelClause> DroppedClauses;
  /// A statement gives way to one of its bodies, or to nothing.
  llvm::DenseMap<const Stmt *, Block> Stmts;
  /// The value of a `let` takes the place of its variable.
  llvm::DenseSet<const Stmt *> Inlined;
  /// An expression gives way to a part of itself, or to a constant.
  llvm::DenseMap<const Expr *, const Expr *> Exprs;
};

/// An edited program, and what it still has of the original, in the order of the text.
struct Candidate {
  Module Program;
  std::vector<const Routine *> Routines;
  std::vector<const Decl *> Params;
  std::vector<KernelClause> Clauses;
  std::vector<const Stmt *> Stmts;
  std::vector<const Expr *> Exprs;
};

/// Nothing if the result does not verify.
std::optional<Candidate> applyEdits(const Module &Original, const Edits &Wanted, Builder &B);

} // namespace vyre::reducing

#endif // VYRE_LIB_REDUCE_EDITS_H
