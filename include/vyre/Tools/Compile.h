// From an input file to a validated module with its ABI.

#ifndef VYRE_TOOLS_COMPILE_H
#define VYRE_TOOLS_COMPILE_H

#include "vyre/Interpreter/Interpreter.h"
#include "vyre/Runtime/Arguments.h"
#include "vyre/SPIRV/Spirv.h"
#include "vyre/Tools/Input.h"

#include <variant>

namespace vyre {

struct Executable {
  Abi Interface;
  SpirvWords Words;

  /// The module as a file holds it.
  StringRef bytes() const {
    return {reinterpret_cast<const char *>(Words.data()), Words.size() * sizeof(uint32_t)};
  }
};

/// A verified module whose entry is chosen, or code that was compiled before.
using Entry = std::variant<Module, Executable>;

/// The refusal of an option that compiled code cannot serve.
Error needsProgram(StringRef Option);

/// Everything that can be checked without knowing the target.
Expected<Entry> readEntry(ProgramOptions &Options, Workspace &Work);
/// Likewise for one part of the input, which need not use every `-D`.
Expected<Entry> readEntry(const InputFile &Input, ProgramOptions &Options, Workspace &Work);

Expected<Executable> compile(Entry Read, const Target &Device, const ProgramOptions &Options,
                             Workspace &Work);

/// The schedules that compile() would follow, as text. Equal texts mean equal code.
std::string schedulesOf(const Entry &Read, const Target &Device, const ProgramOptions &Options,
                        Workspace &Work);

/// Enough of an ABI to read the arguments of a run by, before there is any code.
Expected<Abi> interfaceOf(const Entry &Read, Workspace &Work);

SizeSample sizesOf(const Abi &Interface, const Arguments &Given);

/// The program as written, but cut into launches. For compiled code it fails, and says that
/// `Option` needs the program.
Expected<Module> programToInterpret(const Entry &Read, StringRef Option, Workspace &Work);

/// Stands in for compile() where the interpreter is the device. No tuning pass runs.
Expected<InterpretedProgram> prepareToInterpret(const Entry &Read, const ProgramOptions &Options,
                                                Workspace &Work);

} // namespace vyre

#endif // VYRE_TOOLS_COMPILE_H
