// What stands behind api::Program.

#ifndef VYRE_LIB_API_LOADEDPROGRAM_H
#define VYRE_LIB_API_LOADEDPROGRAM_H

#include "vyre/Runtime/Device.h"
#include "vyre/Tools/Compile.h"

#include <memory>
#include <string>

namespace vyre {

class LoadedProgram {
public:
  /// The message of a failure includes the diagnostics.
  static Expected<std::shared_ptr<const LoadedProgram>>
  load(std::shared_ptr<Device> Gpu, StringRef Path, ArrayRef<std::string> Options);

  std::shared_ptr<Device> Gpu;
  Executable Code;
  std::string Messages;

private:
  Error compileFile(StringRef Path, ArrayRef<std::string> Words, ProgramOptions &Options);

  /// Owns the declarations and the steps of the ABI.
  Workspace Work;
};

} // namespace vyre

#endif // VYRE_LIB_API_LOADEDPROGRAM_H
