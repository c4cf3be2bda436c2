#include "LoadedProgram.h"

#include "llvm/Support/raw_ostream.h"

namespace vyre {

Error LoadedProgram::compileFile(StringRef Path, ArrayRef<std::string> Words,
                                 ProgramOptions &Options) {
  OptionTable Table;
  Options.addCommonOptions(Table);
  Options.addCodeOptions(Table);
  SmallVector<StringRef> Line = {"--", Path};
  Line.insert(Line.begin(), Words.begin(), Words.end());
  VYRE_CHECK(applyOptions(Line, Table, Options.Input));

  VYRE_TRY(const Target CompileFor,
           Options.TargetName ? readTarget(Options.TargetName) : Expected<Target>(Gpu->target()));
  VYRE_TRY(Entry Read, readEntry(Options, Work));
  return compile(std::move(Read), CompileFor, Options, Work).moveInto(Code);
}

Expected<std::shared_ptr<const LoadedProgram>>
LoadedProgram::load(std::shared_ptr<Device> Gpu, StringRef Path, ArrayRef<std::string> Options) {
  const auto Self = std::make_shared<LoadedProgram>();
  Self->Gpu = std::move(Gpu);
  ProgramOptions Parsed;
  const FailureReport Outcome = takeFailure(Self->compileFile(Path, Options, Parsed));

  llvm::raw_string_ostream Log(Self->Messages);
  Self->Work.Log = &Log;
  Self->Work.flushDiagnostics(Parsed.ShowRemarks);
  Self->Work.Log = nullptr;
  if (Outcome.Code == ExitCode::Success)
    return Self;
  return llvm::make_error<Failure>(Outcome.Code,
                                   StringRef(Self->Messages + Outcome.Message).rtrim().str());
}

} // namespace vyre
