// From an input file to a validated module with its ABI.

#ifndef VYRE_TOOLS_COMPILE_H
#define VYRE_TOOLS_COMPILE_H

#include "vyre/SPIRV/Spirv.h"
#include "vyre/Tools/Input.h"

#include <variant>

namespace vyre {

struct Executable {
  Abi Interface;
  SpirvWords Words;
};

/// A verified module of one kernel, or code that was compiled before.
using Entry = std::variant<Module, Executable>;

/// Everything that can be checked without knowing the target.
Expected<Entry> readEntry(ProgramOptions &Options, Workspace &Work);

Expected<Executable> compile(Entry Read, const Target &Device, const ProgramOptions &Options,
                             Workspace &Work);

} // namespace vyre

#endif // VYRE_TOOLS_COMPILE_H
