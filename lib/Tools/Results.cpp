#include "Results.h"

#include "vyre/Data/ArrayIO.h"
#include "vyre/Data/Print.h"
#include "vyre/Support/Json.h"
#include "vyre/Support/Printable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <functional>

namespace vyre {

Expected<Results::Result *> Results::find(StringRef Flag, StringRef Name) {
  const auto Found =
      llvm::find_if(All, [&](const Result &Each) { return Each.Param->Name == Name; });
  if (Found != All.end())
    return &*Found;
  const auto Names = llvm::map_to_vector(All, [](const Result &Each) { return Each.Param->Name; });
  return badInput("{} {}: the kernel has no 'out' or 'inout' buffer of that name; {}", Flag, Name,
                  suggest(Name, Names, Names.empty() ? "declare one" : "use " + quotedList(Names)));
}

Expected<Results> Results::prepare(const Abi &Interface, const RunOptions &Options) {
  Results Prepared(Options);
  for (const Decl *Param : Interface.Params)
    if (const auto *Memory = dyn_cast<Buffer>(Param); Memory && Memory->isResult())
      Prepared.All.push_back({Memory});

  for (const auto &[Name, Destination] : Options.Outputs) {
    VYRE_TRY(Result * Named, Prepared.find("--out", Name));
    VYRE_CHECK(
        withContext("--out " + Name, checkDestination(Destination, Named->Param->Ty.scalar())));
    Named->Destinations.push_back(Destination);
  }
  for (const auto &[Name, Source] : Options.Expectations) {
    VYRE_TRY(Result * Named, Prepared.find("--expect", Name));
    if (Named->Wanted)
      return badInput("--expect {}: the name is given twice; keep one", Name);
    Expected<Array> Wanted = readArray(Source, Named->Param->Ty.scalar());
    if (!Wanted)
      return withContext("--expect " + Name, Wanted.takeError());
    Named->Wanted = std::move(*Wanted);
  }
  for (Result &Each : Prepared.All) {
    Each.IsPrinted = Each.Destinations.empty() && !Each.Wanted && Options.BenchmarkRuns == 0;
    llvm::erase(Each.Destinations, "/dev/null");
  }
  if (!Options.PlanOnly)
    VYRE_CHECK(Prepared.checkStandardOutput());
  return Prepared;
}

Error Results::checkStandardOutput() const {
  SmallVector<std::string> Writers;
  if (Options->BatchFile || Options->BenchmarkRuns > 0 || Options->PrintJson)
    Writers.push_back(Options->BatchFile   ? "--batch"
                      : Options->PrintJson ? "--json"
                                           : "--benchmark");
  else if (const auto Printed = llvm::find_if(All, std::mem_fn(&Result::IsPrinted));
           Printed != All.end())
    Writers.push_back(compose("the result '{}'", Printed->Param->Name));
  if (Options->TraceFile && isStandardOutput(*Options->TraceFile))
    Writers.push_back("--trace");
  for (const auto &[Name, Destination] : Options->Outputs)
    if (isStandardOutput(pathOf(Destination)))
      Writers.push_back(compose("--out {}", Name));
  if (Writers.size() > 1)
    return badInput(
        "both {} and {} go to standard output; send one of them to a file, or to /dev/null",
        Writers[0], Writers[1]);
  return Error::success();
}

Error explainClosedPipe(Error Written, const RunOptions &Options) {
  const auto IsFile = [](const NamedSource &Output) {
    return !isStandardOutput(pathOf(Output.Source)) && Output.Source != "/dev/null";
  };
  if (!Written || llvm::none_of(Options.Outputs, IsFile))
    return Written;
  const FailureReport Report = takeFailure(std::move(Written));
  if (!Report.Message.empty())
    return llvm::make_error<Failure>(Report.Code, Report.Message);
  return cannotRun("standard output was closed early, so no file was replaced; let its reader take "
                   "everything, or send that result to /dev/null");
}

Error Results::write(const Result &Written, const Array &Data) {
  for (const StringRef Destination : Written.Destinations) {
    const StringRef Path = pathOf(Destination);
    const bool WasRead = !isStandardOutput(Path) && Options->readsDataFrom(Path);
    if (WasRead)
      PathsRead.push_back(Path);
    Error Outcome = writeArray(WasRead ? *FilesRead : *Files, Destination, Data);
    VYRE_CHECK(withContext(compose("--out {}", Written.Param->Name),
                           explainClosedPipe(std::move(Outcome), *Options)));
  }
  return Error::success();
}

Error Results::collect(Execution &Job) {
  for (Result &Each : All) {
    if (!Each.IsPrinted && !Each.Wanted && Each.Destinations.empty())
      continue;
    VYRE_TRY(const Array Actual, Job.open(Each.Param));
    if (!Each.IsPrinted && !Each.Wanted &&
        Actual.size() * Actual.elementType().bytes() >= LargeBytes)
      VYRE_CHECK(write(Each, Actual));
    else
      VYRE_CHECK(Actual.load().moveInto(Each.Actual));
  }
  return Error::success();
}

Error Results::stage() {
  for (const Result &Each : All) {
    if (!Each.Actual)
      continue;
    VYRE_CHECK(write(Each, *Each.Actual));
    if (const std::optional<std::string> Report =
            Each.Wanted ? compareArrays(*Each.Actual, *Each.Wanted, Options->Allowed)
                        : std::nullopt)
      Mismatches.push_back(compose("--expect {}: {}", Each.Param->Name, *Report));
  }
  return Error::success();
}

Error Results::commit(Error Verdict) {
  const FailureReport Checked = takeFailure(std::move(Verdict));
  VYRE_CHECK(Files->commit());
  if (Mismatches.empty() && Checked.Code == ExitCode::Success)
    return FilesRead->commit();
  std::vector<std::string> Lines = Mismatches;
  if (Lines.empty() && !Checked.Message.empty())
    Lines.push_back(Checked.Message);
  for (const StringRef Path : PathsRead)
    Lines.push_back(compose("'{}' is unchanged, since the failed run has read it", Path));
  return llvm::make_error<Failure>(ExitCode::CheckFailed, llvm::join(Lines, "\n  "));
}

void Results::print(raw_ostream &OS) const {
  constexpr uint64_t MostOnATerminal = 1000;
  for (const Result &Each : All) {
    if (!Each.IsPrinted)
      continue;
    printArray(OS << printable(Each.Param->Name) << " = ", *Each.Actual,
               OS.is_displayed() ? MostOnATerminal : Array::MaxElements);
    OS << '\n';
  }
}

void Results::printJson(raw_ostream &OS) const {
  llvm::ListSeparator Comma;
  OS << '{';
  for (const Result &Each : All) {
    if (!Each.IsPrinted)
      continue;
    Json(Each.Param->Name).print(OS << Comma, JsonStyle::Line);
    printArrayAsJson(OS << ": ", *Each.Actual);
  }
  OS << '}';
}

} // namespace vyre
