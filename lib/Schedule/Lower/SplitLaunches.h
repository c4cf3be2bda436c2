// Rfactor across workgroups. A loop with `groups` is cut into chunks along a further axis of the
// grid. Each chunk leaves its totals in a temporary, and later launches combine them in its place.
//   before: for j in 0..n { s += x[j]; } y[0] = s;
//   after:  grid(groups) { for j in chunk { s += x[j]; } partials[global_id.x] = s; }
//           grid(1) { for p in 0..groups { s += partials[p]; } y[0] = s; }
// A scan takes a launch to total its chunks, and one in which each starts from those before it.

#ifndef VYRE_LIB_SCHEDULE_LOWER_SPLITLAUNCHES_H
#define VYRE_LIB_SCHEDULE_LOWER_SPLITLAUNCHES_H

#include "Lower/Lowering.h"

namespace vyre {

/// The kernels to launch, in their order. What they require is added to the nest.
std::vector<const Kernel *> lowerInLaunches(LoopNest &Nest, const Mapping &Plan,
                                            const SizeFacts &Facts, PassContext &Context);

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_LOWER_SPLITLAUNCHES_H
