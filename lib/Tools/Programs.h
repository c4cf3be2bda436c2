// Compiles each program once: for later jobs it is kept in memory, and for later processes on disk.

#ifndef VYRE_LIB_TOOLS_PROGRAMS_H
#define VYRE_LIB_TOOLS_PROGRAMS_H

#include "RunOptions.h"

#include "vyre/Support/DiskCache.h"
#include "vyre/Tools/Compile.h"

#include "llvm/ADT/StringMap.h"

#include <memory>
#include <string>
#include <vector>

namespace vyre {

class Programs {
public:
  /// `Disk` may be null.
  explicit Programs(const DiskCache *Disk) : Disk(Disk) {}

  /// What an earlier job compiled with the same options from files that have not changed, or null.
  std::shared_ptr<const Executable> recall(const RunOptions &Options) const;

  /// Like compile(). The result keeps the workspace alive.
  Expected<std::shared_ptr<const Executable>> obtain(Entry Read, const Target &Device,
                                                     const RunOptions &Options,
                                                     const std::shared_ptr<Workspace> &Work);

private:
  struct FileDigest {
    std::string Path;
    std::string Digest;
  };

  struct Program {
    std::shared_ptr<Workspace> Work;
    Executable Code;
    std::vector<FileDigest> Files;
  };

  Expected<Executable> compileOrLoad(Entry Read, const Target &Device, const RunOptions &Options,
                                     Workspace &Work) const;

  const DiskCache *Disk;
  llvm::StringMap<std::shared_ptr<const Program>> Recent;
};

} // namespace vyre

#endif // VYRE_LIB_TOOLS_PROGRAMS_H
