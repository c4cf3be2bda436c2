// Finds the buffers in which each invocation touches only the element at its own global id.

#ifndef VYRE_ANALYSIS_ELEMENTS_H
#define VYRE_ANALYSIS_ELEMENTS_H

#include "vyre/IR/Walk.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"

#include <optional>

namespace vyre {

/// For a kernel without calls.
class ElementUses {
public:
  /// For each index of an access, the axis of `global_id` that it is.
  using Axes = SmallVector<unsigned, 3>;

  struct Use {
    /// The indices of the first access that names the invocation's own element.
    std::optional<Axes> Own;
    /// Whether there is any other access. Every atomic is one.
    bool ReachesOthers = false;

    bool isOwnOnly() const { return Own && !ReachesOthers; }
  };

  explicit ElementUses(const Kernel &K);

  /// The expression behind a chain of `let`s that only rename an id, a length or a host value.
  const Expr *resolve(const Expr *E) const;
  /// The axis of `global_id` that an expression is.
  std::optional<unsigned> axisOf(const Expr *E) const;
  /// The axes of indices that name each axis of the grid once, so that no two invocations share
  /// them.
  std::optional<Axes> ownAxes(ArrayRef<const Expr *> Indices) const;

  /// The `in`, `out` and `inout` buffers, in the order of their first access.
  const llvm::MapVector<const Buffer *, Use> &buffers() const { return Uses; }

private:
  void record(const MemoryAccess &Found);

  size_t GridRank;
  llvm::DenseMap<const Variable *, const Expr *> Aliases;
  llvm::MapVector<const Buffer *, Use> Uses;
};

/// Whether every path through a body stores to a buffer, and does so before it loads from it.
bool storesFirst(Block Body, const Buffer *Target);

} // namespace vyre

#endif // VYRE_ANALYSIS_ELEMENTS_H
