// Keeps compiled code on disk, for later processes.

#ifndef VYRE_TOOLS_CACHEDCOMPILE_H
#define VYRE_TOOLS_CACHEDCOMPILE_H

#include "vyre/Support/DiskCache.h"
#include "vyre/Tools/Compile.h"

namespace vyre {

/// Like compile(), which it is where `Disk` is null. `Key` spells out the options and the
/// schedules. The compiler, the target and the sources count without it.
Expected<Executable> compileWithCache(const DiskCache *Disk, ArrayRef<StringRef> Key,
                                      const Entry &Read, const Target &Device,
                                      const ProgramOptions &Options, Workspace &Work);

/// Whether a kernel's buffers are too small for a schedule to pay, so that no time should go into
/// choosing one.
bool isTinyRun(const Arguments &Given);

} // namespace vyre

#endif // VYRE_TOOLS_CACHEDCOMPILE_H
