// Keeps compiled code on disk, for later processes.

#ifndef VYRE_TOOLS_CACHEDCOMPILE_H
#define VYRE_TOOLS_CACHEDCOMPILE_H

#include "vyre/Support/DiskCache.h"
#include "vyre/Tools/Compile.h"

namespace vyre {

/// Changes with every build of the compiler, and not only with its version.
const std::string &compilerIdentity();

/// A second place for compiled code, for when the disk does not have it. It may forget.
class ProgramMemory {
public:
  virtual ~ProgramMemory() = default;

  virtual std::optional<std::string> find(StringRef Key) = 0;
  virtual void store(StringRef Key, StringRef Code) = 0;
};

/// Like compile(), which it is where `Disk` and `Memory` are null. `Key` spells out the options and
/// the schedules. The compiler, the target and the sources count without it.
Expected<Executable> compileWithCache(const DiskCache *Disk, ArrayRef<StringRef> Key,
                                      const Entry &Read, const Target &Device,
                                      const ProgramOptions &Options, Workspace &Work,
                                      ProgramMemory *Memory = nullptr);

/// Whether a kernel's buffers are too small for a schedule to pay, so that no time should go into
/// choosing one.
bool isTinyRun(const Arguments &Given);

} // namespace vyre

#endif // VYRE_TOOLS_CACHEDCOMPILE_H
