// Ties the arguments of a launch to the parameters and sizes of what it launches.

#ifndef VYRE_ANALYSIS_LAUNCHES_H
#define VYRE_ANALYSIS_LAUNCHES_H

#include "vyre/IR/Builder.h"
#include "vyre/Support/Error.h"

#include "llvm/ADT/MapVector.h"

namespace vyre {

/// The caller's expression for each parameter or size of the callee. No `let` parameter has one.
using LaunchArguments = llvm::MapVector<const Decl *, const Expr *>;

/// In the order of evaluation, and then the defaults. A size that is not named is left out.
Expected<LaunchArguments> matchArguments(const LaunchStmt &Launch, const Routine &Callee);

/// Adds the sizes that follow from the shapes of the buffers, as host expressions.
Error solveSizes(const Routine &Callee, LaunchArguments &Given, Builder &B);

/// Appends a launch with every size by name.
void appendLaunch(const Routine &Callee, const LaunchArguments &Given, Builder &B);

/// The product of some `u32` values, or 1 for none.
const Expr *productOf(ArrayRef<const Expr *> Factors, Builder &B);

/// A host expression of the callee in the terms of the caller.
const Expr *inCallerTerms(const Expr *OnHost, const LaunchArguments &Given, Builder &B);

/// The length that a parameter with a shape demands, or null if its argument provably has it.
const Expr *lengthToCheck(const Buffer *Param, const LaunchArguments &Given, Builder &B);

/// The axes on which an argument may lack the extent of its parameter although it has the length.
/// The two have one rank.
SmallVector<size_t> axesToCheck(const Buffer *Param, const LaunchArguments &Given, Builder &B);

/// The positions of the arguments that a launch lets have another shape, and that may have one. To
/// go to or from one dimension does not count.
SmallVector<uint32_t> reshapedArguments(const LaunchStmt &Launch, const Module &M);

/// Leaves in each launch's sameShape() only the arguments that may lack the shape, so that a
/// program has one form however it was read.
const Pipeline *withoutNeedlessShapeChecks(const Pipeline *P, const Module &M, Builder &B);

/// The parameters whose arguments must have their extents.
SmallVector<const Buffer *> sameShapeParameters(const LaunchStmt &Launch,
                                                const LaunchArguments &Given);

/// Whether two host expressions are the same tree, once `@exact` lets are seen through.
bool isSameOnHost(const Expr *Left, const Expr *Right);

} // namespace vyre

#endif // VYRE_ANALYSIS_LAUNCHES_H
