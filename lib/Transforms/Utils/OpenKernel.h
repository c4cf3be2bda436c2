// The body of a kernel with its ids left open, so that a pass can decide who runs it and for which.

#ifndef VYRE_LIB_TRANSFORMS_UTILS_OPENKERNEL_H
#define VYRE_LIB_TRANSFORMS_UTILS_OPENKERNEL_H

#include "Formula.h"

#include "vyre/Analysis/Forms.h"
#include "vyre/Transforms/Passes.h"

#include <optional>
#include <string>

namespace vyre {

/// Why a pass leaves a kernel as it is, to follow "because". Nothing where it need not.
using Obstacle = std::optional<std::string>;

/// Whether copies of a body, each with 'local' memory of its own, would take too much of it.
bool hasMuchLocalMemory(Block Body);

/// What rules out mapping the invocations of a kernel to the hardware in another way.
Obstacle findFixedMapping(const Kernel &K);

/// Whether a target is too weak, or too unlike a GPU, for cooperation within a workgroup to pay.
Obstacle findSlowWorkgroups(PassContext &Context);

/// Appends a copy of a body in which some variables have the given values.
void appendCopy(Block Body, ArrayRef<const Variable *> Open, ArrayRef<const Expr *> Values,
                Builder &B);

struct OpenKernel {
  OpenKernel(const Kernel &K, Builder &B);

  void append(ArrayRef<const Expr *> Values, Builder &B) const { appendCopy(Body, Ids, Values, B); }

  /// What the position of an access grows by along an axis. Invalid where it does not grow evenly.
  Polynomial strideOf(const MemoryAccess &Use, size_t Axis) {
    return Known.strideOf(Known.positionOf(Use), Ids[Axis]);
  }
  /// Whether the indices of an access follow from the ids and from what the host knows.
  bool followsFromIds(const MemoryAccess &Use);

  /// One for each axis of the grid. Nothing declares them.
  SmallVector<const Variable *, 3> Ids;
  Block Body;
  Forms Known;
};

/// The size of workgroup, a power of two that the target has, for a pass that proposes one.
uint32_t chooseInvocations(uint32_t Proposed, PassContext &Context);

/// For choosing a variant: it wraps around on a grid of 2^32 invocations or more.
Formula invocationsInGrid(const Kernel &K, Builder &B);

/// When tuning pays on a software device, or null on any other. Such a device runs both sides of a
/// branch, so a small grid would pay for tiles and barriers that it has no use for.
const Expr *paysInSoftware(const Kernel &K, PassContext &Context);

/// The invocations that it takes to keep the target busy, or 0 if tuning is to be eager.
uint32_t invocationsToFill(PassContext &Context);

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_UTILS_OPENKERNEL_H
