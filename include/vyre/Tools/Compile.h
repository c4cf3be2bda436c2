// From an input file to a validated module with its ABI.

#ifndef VYRE_TOOLS_COMPILE_H
#define VYRE_TOOLS_COMPILE_H

#include "vyre/Interpreter/Interpreter.h"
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

/// The kernel as written. For compiled code it fails, and says that `Option` needs the program.
Expected<const Kernel *> kernelOf(const Entry &Read, StringRef Option);

/// Stands in for compile() where the interpreter is the device. No pass runs.
Expected<InterpretedKernel> prepareToInterpret(const Entry &Read, const ProgramOptions &Options,
                                               Workspace &Work);

} // namespace vyre

#endif // VYRE_TOOLS_COMPILE_H
