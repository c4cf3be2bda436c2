#include "Results.h"

#include "vyre/Data/ArrayIO.h"
#include "vyre/Data/Print.h"
#include "vyre/Support/Json.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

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
  return Prepared;
}

Error Results::collect(Execution &Job) {
  for (Result &Each : All) {
    const bool IsPrinted = Each.Destinations.empty() && !Each.Wanted && Options->BenchmarkRuns == 0;
    llvm::erase(Each.Destinations, "/dev/null");
    if (!IsPrinted && !Each.Wanted && Each.Destinations.empty())
      continue;
    const StringRef Name = Each.Param->Name;
    VYRE_TRY(Array Actual, Job.read(Each.Param));
    for (const StringRef Destination : Each.Destinations)
      VYRE_CHECK(withContext(compose("--out {}", Name), writeArray(*Files, Destination, Actual)));
    if (const std::optional<std::string> Report =
            Each.Wanted ? compareArrays(Actual, *Each.Wanted, Options->Allowed) : std::nullopt)
      Mismatches.push_back(compose("--expect {}: {}", Name, *Report));
    if (IsPrinted)
      Each.ToPrint = std::move(Actual);
  }
  return Error::success();
}

void Results::print(raw_ostream &OS) const {
  constexpr uint64_t MostOnATerminal = 1000;
  llvm::ListSeparator Comma;
  OS << (Options->PrintJson ? R"({"outputs": {)" : "");
  for (const Result &Each : All) {
    if (Each.ToPrint && Options->PrintJson) {
      Json(Each.Param->Name).print(OS << Comma, JsonStyle::Line);
      printArrayAsJson(OS << ": ", *Each.ToPrint);
    } else if (Each.ToPrint) {
      printArray(OS << Each.Param->Name << " = ", *Each.ToPrint,
                 OS.is_displayed() ? MostOnATerminal : Array::MaxElements);
      OS << '\n';
    }
  }
  OS << (Options->PrintJson ? "}}\n" : "");
}

Error Results::deliver() {
  if (Options->BenchmarkRuns == 0)
    VYRE_CHECK(Files->add("-", [&](raw_ostream &OS) {
      print(OS);
      return Error::success();
    }));
  VYRE_CHECK(Files->commit());
  if (Mismatches.empty())
    return Error::success();
  return llvm::make_error<Failure>(ExitCode::CheckFailed, llvm::join(Mismatches, "\n"));
}

} // namespace vyre
