#include "Report.h"

#include "vyre/Data/Print.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"

namespace vyre::fuzz {

/// No generated name or value holds a single quote.
static std::string option(StringRef Flag, StringRef Name, StringRef Source) {
  return compose(" {} '{}={}'", Flag, Name, Source);
}

static std::string inputsOf(const Sample &Subject) {
  std::string Options;
  for (const NamedSource &Input : Subject.Inputs)
    Options += option("--in", Input.Name, Input.Source);
  return Options;
}

static std::string expectationsOf(const Outputs &Reference, StringRef Unordered) {
  std::string Options = " --ulp=0";
  for (const auto &[Name, Result] : Reference) {
    std::string Elements;
    llvm::raw_string_ostream OS(Elements);
    printArray(OS, Result);
    llvm::erase(Elements, ' ');
    if (Result.size() > 0 && Name != Unordered)
      Options += option("--expect", Name, Elements);
  }
  return Options;
}

static std::string targetOption(const Target &CompileFor) {
  if (CompileFor == Target())
    return " --target=portable";
  std::string Json;
  llvm::raw_string_ostream OS(Json);
  printTarget(OS, CompileFor);
  llvm::erase_if(Json,
                 [](char Character) { return llvm::isSpace(Character) || Character == '\''; });
  return compose(" --target=<(echo '{}')", Json);
}

static std::string flagsOf(const Route &Along) {
  std::string Flags;
  for (const auto &[Which, Chosen] : Along.Tuning.fixed())
    Flags += compose(" --tune {}={}", spelling(Which), Chosen);
  if (Along.OnDevice)
    return compose("{} {} --inline-params={}", Flags, Along.OnDevice->Tune ? "-O" : "-O0",
                   spelling(Along.OnDevice->Inlining));
  for (const Pass *Each : Along.Passes)
    Flags += compose(" --{}", Each->Name);
  return Flags;
}

static std::string commandFor(const Fault &Found, StringRef Data, std::string Schedules) {
  std::ranges::replace(Schedules, '\n', ' ');
  const std::string Options = (Schedules.empty() ? "" : " --schedule <(echo '" + Schedules + "')") +
                              flagsOf(Found.Where) + targetOption(Found.Where.CompileFor);
  if (Found.Where.OnDevice)
    return compose("vyre-run %s{}{}", Options, Data);
  std::string Transform = "vyre-opt %s" + Options;
  if (Found.Where.IsReread && Found.Kind == Symptom::Compile)
    return compose("{} | vyre-translate -O0{} -o /dev/null", Transform,
                   targetOption(Found.Where.CompileFor));
  const auto Differs = [&](StringRef Step) {
    return compose("diff <({}) <({}{} | vyre-opt --allow-unchecked)", Transform, Transform, Step);
  };
  switch (Found.Kind) {
  case Symptom::Invalid:
  case Symptom::Compile:
    return Transform;
  case Symptom::Text:
    return Differs("");
  case Symptom::Json:
    return Differs(" --emit=json");
  case Symptom::NotIdempotent:
    return Differs(" --canonicalize");
  case Symptom::Run:
  case Symptom::Results:
    return compose("{} | vyre-run - --device=interp --subgroup-size={} --check{}{}", Transform,
                   Found.Where.SubgroupSize, Found.Where.IsReread ? "" : " --allow-unchecked",
                   Data);
  }
  llvm_unreachable("unknown symptom");
}

static std::string placeOf(const Fault &Found) {
  const Route &Along = Found.Where;
  const std::string Stage = Along.OnDevice         ? "on the device"
                            : Along.IsReread       ? "when its tuned form is read again"
                            : Along.Passes.empty() ? "as written"
                                                   : compose("after {}", Along.Passes.back()->Name);
  return Stage + (Found.Kind == Symptom::Text   ? ", as text"
                  : Found.Kind == Symptom::Json ? ", as JSON"
                                                : "");
}

void printSample(raw_ostream &OS, uint64_t Seed, const Sample &Subject) {
  OS << compose("// Seed {}\n// RUN: vyre-run %s{}\n{}\n", Seed, inputsOf(Subject),
                toText(Subject.Program));
}

void printFault(raw_ostream &OS, uint64_t Seed, const Sample &Subject, const Fault &Found,
                const std::optional<Outputs> &Reference, const std::string &Schedules) {
  const std::string Headline = compose("Seed {} fails {}: {}", Seed, placeOf(Found), Found.Message);
  for (const StringRef Line : llvm::split(Headline, '\n'))
    OS << "// " << Line << '\n';
  if (!Found.Where.MayAddLaunches)
    OS << "// It was compiled as for vyre-translate --single-dispatch, and this command is not.\n";
  const std::string Data =
      inputsOf(Subject) + (Reference ? expectationsOf(*Reference, Subject.Unordered) : "");
  OS << compose("// RUN: {}\n{}\n", commandFor(Found, Data, Schedules), toText(Subject.Program));
}

} // namespace vyre::fuzz
