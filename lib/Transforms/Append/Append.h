// The passes for output in the order of the grid: the elements of lists, and printed lines.

#ifndef VYRE_LIB_TRANSFORMS_APPEND_APPEND_H
#define VYRE_LIB_TRANSFORMS_APPEND_APPEND_H

#include "vyre/Transforms/Passes.h"

namespace vyre {

/// Splits each list into a plain buffer and its length. The interpreter runs the result too.
Module lowerLists(const Module &M, PassContext &Context);

/// These turn `@append` and a kernel's `print` into plain code and further launches. They take
/// kernels that have no calls, cuts or traps left.
Module lowerAppends(const Module &M, PassContext &Context);
Module lowerPrints(const Module &M, PassContext &Context);

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_APPEND_APPEND_H
