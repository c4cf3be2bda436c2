// Removes half-written files when a signal ends the process. LLVM's list of such files never
// shrinks, which would make a long batch slower and larger with every job.

#ifndef VYRE_LIB_SUPPORT_CLEANUP_H
#define VYRE_LIB_SUPPORT_CLEANUP_H

#include "vyre/Support/LLVM.h"

namespace vyre {

/// Any thread may call these.
void removeOnSignal(StringRef Path);
void keepOnSignal(StringRef Path);

} // namespace vyre

#endif // VYRE_LIB_SUPPORT_CLEANUP_H
