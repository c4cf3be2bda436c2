// A kernel in the one form that the scheduler analyses, however it was written:
//  - its ids are variables that nothing declares, one for each axis, and there may be any number;
//  - a counted loop runs a `u32` from 0 up to a count, in steps of 1;
//  - what a loop carries is in variables, not in memory;
//  - bounds are proved, and a buffer whose accesses are all proved has flat indices.

#ifndef VYRE_LIB_SCHEDULE_NORMALIZE_OPENNEST_H
#define VYRE_LIB_SCHEDULE_NORMALIZE_OPENNEST_H

#include "Analysis/AtomicUses.h"

#include "vyre/Transforms/Utils/ExprHandle.h"
#include "vyre/Transforms/Utils/KernelEditor.h"

#include "vyre/Analysis/IndexAnalysis.h"
#include "vyre/Schedule/Schedule.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/DenseSet.h"

namespace vyre {

struct GridAxis {
  std::string Name;
  const Variable *Id;
  /// A leaf that the host knows.
  const Expr *Extent;
};

struct OpenNest {
  /// Each further axis multiplies the candidates of the cost model.
  static constexpr size_t MostAxes = 8;

  OpenNest(const Kernel *K, Builder &B) : Editor(K, B) {}
  /// Has the parameters, and gains those that the host derives.
  KernelEditor Editor;
  SmallVector<GridAxis, 4> Grid = {};
  Block Body = {};
  /// The reductions and scans over the grid.
  SmallVector<AtomicUse, 0> Atomics = {};

  /// Whether the host may test the sizes, and launch the plain kernel where a test fails.
  bool MayRequire = false;
  /// Those tests. They rule out the sizes at which something wraps.
  ExprList Requires = {};
  /// Whether each axis must stay an axis of the device's grid.
  bool KeepsGrid = false;
  /// Whether it has other axes than the kernel, which is then no stand-in for it.
  bool IsReshaped = false;
  /// The step that each loop had, by its counter. Counter times step never wraps.
  llvm::DenseMap<const Variable *, const Expr *> Steps;
  /// The totals of `reduce`, which follow its tree.
  llvm::DenseSet<const Decl *> Trees = {};

  /// What is known of a loop that an earlier split has made: it runs at most one of `Chunks` equal
  /// parts of `Whole` iterations. That is a host expression, or null.
  struct Part {
    const Expr *Whole;
    uint32_t Chunks;
  };
  llvm::DenseMap<const Variable *, Part> Parts;

  /// Adds tests, unless none may be added. Returns whether they can be relied on.
  bool require(ArrayRef<const Expr *> Conditions);
  /// Tests that no size or extent is 0, or so large that signed arithmetic on an id wraps.
  ExprList ordinarySizes(Builder &B);
  /// Range analysis knows three axes, so it is shown the body in a loop for each.
  const Kernel *asKernel(Builder &B);
};

/// `K` has no workgroup and no `return`.
OpenNest normalize(const Kernel *K, PassContext &Context);

/// A copy of a kernel in which some sizes and scalars are constants, with the loops that this
/// makes short unrolled.
const Kernel *substituteSizes(const Kernel *K, const SizeSample &Constants, PassContext &Context);

// The steps of normalize(), in their order.

/// A variable that only straight-line code assigns becomes `let`s, as does an index that an `if`
/// corrects.
Block renameAssignments(Block Body, Builder &B);
/// `x[at]` becomes a variable, in a loop that compares with it before it moves `at`.
Block carryKeys(Block Body, Builder &B);
/// A window that `min` and `max` cut off at the edges gets its full count, and a guard.
Block padWindows(Block Body, Builder &B);
/// A guard on an id around the whole body becomes the extent of its axis.
void shrinkAxes(OpenNest &Nest, Builder &B);
/// `id / w` and `id % w` become two axes.
void splitAxes(OpenNest &Nest, Builder &B);
/// Folds what range analysis decides, and marks the indices that it proves.
void proveBounds(OpenNest &Nest, Builder &B);
/// `continue` becomes a condition, and the ways to update a variable become one.
Block exposeRecurrences(Block Body, Builder &B);
/// An all-pairs loop over a triangle, or without the diagonal, gets a short mask at its end,
/// and a product over a triangle gets it afterwards.
void maskPairs(OpenNest &Nest, Builder &B);
/// A grid-stride loop becomes the grid, if its iterations are independent.
bool absorbGridStride(OpenNest &Nest, Builder &B);
/// A loop from 1 gets the range of a sibling that starts at 0.
Block alignLoops(Block Body, Builder &B);
/// A `while` that counts becomes a `for`, each `for` counts from 0, and a variable that only steps
/// along becomes a function of the counter.
void normalizeLoops(OpenNest &Nest, Builder &B);
void raiseTrees(OpenNest &Nest, bool FastMath, Builder &B);
/// Indices, comparisons and divisions of 64 bits become those of 32, where the values fit.
void narrowIntegers(OpenNest &Nest, Builder &B);
/// Loops become axes of the grid, if that leaves none.
bool absorbParallelLoops(OpenNest &Nest, Builder &B);
/// What a loop reads back from an earlier one is computed again.
void forwardStores(OpenNest &Nest, Builder &B);
/// An element that an iteration leaves for the next, or that a loop updates, becomes a variable.
Block promoteElements(Block Body, Builder &B);
/// An axis of the grid becomes a last loop, if all its invocations run the same loop over it.
void sinkAxis(OpenNest &Nest, Builder &B);
/// Independent reductions that load the same elements become one loop.
void fuseSiblingLoops(OpenNest &Nest, Builder &B);
/// The grid grows to cover the border of a result, if it leaves out no more than that.
bool coverBorders(OpenNest &Nest, Builder &B);
void flattenAccesses(OpenNest &Nest, Builder &B);
/// An invocation stores each of its elements once, and supplies the zeros of an `out` itself.
void sinkStores(OpenNest &Nest, Builder &B);
/// Two axes, or two nested loops, that only ever count through memory together become one.
void mergeAxes(OpenNest &Nest, Builder &B);

/// Whether a loop has the normal form.
bool isNormalLoop(const ForStmt *Loop);

/// The inner loop of a perfect nest, whose count the host knows, or null. Only `let`s that compute
/// stand beside it.
const ForStmt *innerLevelOf(const ForStmt *Outer);

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_NORMALIZE_OPENNEST_H
