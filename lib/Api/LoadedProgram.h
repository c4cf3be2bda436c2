// A program that has been read, and its code for each schedule that the sizes of its runs choose.

#ifndef VYRE_LIB_API_LOADEDPROGRAM_H
#define VYRE_LIB_API_LOADEDPROGRAM_H

#include "SharedDevice.h"

#include "vyre/Tools/LaunchOverride.h"

#include "llvm/ADT/StringMap.h"

#include <map>
#include <memory>
#include <optional>
#include <string>

namespace vyre {

struct ProgramSource {
  /// The file to read, or what messages call the contents.
  std::string Path;
  std::optional<StringRef> Contents = std::nullopt;
};

class LoadedProgram {
public:
  /// It must not outlive the program.
  using SharedCode = std::shared_ptr<const Executable>;

  explicit LoadedProgram(SharedDevice &On) : On(On) {}

  /// These add the compiler's warnings and remarks to `Messages`, or to the message of a failure.
  Error read(const ProgramSource &Source, ArrayRef<std::string> Words, std::string &Messages);
  /// Compiles now, for any sizes, so that no run has to.
  Error compileAhead(std::string &Messages);
  Expected<SharedCode> codeFor(LaunchMode Mode, const Arguments &Given, std::string &Messages);

  /// Enough of an ABI to read arguments by. All code has parameters of the same names.
  Expected<const Abi &> interfaceFor(LaunchMode Mode);
  const Abi &interface() const { return Forms.at(LaunchMode::AsWritten).Interface; }

  SharedDevice &On;

private:
  struct Form {
    Entry Source;
    Abi Interface = {};
    llvm::StringMap<SharedCode> BySchedules = {};
    /// If there is code that serves every run.
    SharedCode Fixed = nullptr;
  };

  Error withMessages(std::string &Messages, function_ref<Error()> Step);
  Error readAsWritten(const ProgramSource &Source, ArrayRef<std::string> Words);
  Error addForm(LaunchMode Mode, Entry Source);
  Expected<SharedCode> obtain(LaunchMode Mode, Form &Of, const ProgramOptions &How);

  ProgramOptions Options;
  /// Stands for the options in the keys of the disk cache.
  std::string OptionsDigest;
  Target CompileFor;
  Workspace Work;
  std::map<LaunchMode, Form> Forms;
};

} // namespace vyre

#endif // VYRE_LIB_API_LOADEDPROGRAM_H
