// The three tools. Each takes its whole command line and returns its exit code.

#ifndef VYRE_TOOLS_MAINS_H
#define VYRE_TOOLS_MAINS_H

#include "vyre/Support/LLVM.h"

namespace vyre {

struct VulkanOptions;

int optMain(ArrayRef<const char *> Arguments);
int translateMain(ArrayRef<const char *> Arguments);
/// Ends the process itself, since the system frees a device sooner than the driver would.
int runMain(ArrayRef<const char *> Arguments);
/// Frees all that it took, and returns.
int runMain(ArrayRef<const char *> Arguments, const VulkanOptions &Defaults);

} // namespace vyre

#endif // VYRE_TOOLS_MAINS_H
