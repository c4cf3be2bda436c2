// Combines the ranks' values. MPI's own reductions lack the 16-bit floats, leave NaNs open, and add
// in an order of their choosing.

#ifndef VYRE_RANKS_REDUCE_H
#define VYRE_RANKS_REDUCE_H

#include "vyre/IR/Intrinsics.h"
#include "vyre/IR/Type.h"

#include <cstddef>

namespace vyre {

/// Combines each element of `Total` with that of `Next`, as the same operator does in a kernel.
void reduceInto(MutableArrayRef<std::byte> Total, ArrayRef<std::byte> Next, Type Element,
                Reduction How);

} // namespace vyre

#endif // VYRE_RANKS_REDUCE_H
