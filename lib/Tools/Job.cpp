#include "Job.h"

#include "vyre/Data/ArrayIO.h"
#include "vyre/Support/Json.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/raw_ostream.h"

namespace vyre {

Job::Job(RunOptions Options, std::string Label, raw_ostream &Log)
    : Options(std::move(Options)), Label(std::move(Label)), Found(this->Options, Work->Diags) {
  Work->Log = &Log;
}

Error Job::prepareForInterpreter() {
  VYRE_TRY(const Entry Read, readEntry(Options.Program, *Work));
  // A check speaks of the program as it was written.
  if (Options.Check != CheckMode::Off)
    Options.Program.Resident.reset();
  VYRE_TRY(InterpretedProgram Laid, prepareToInterpret(Read, Options.Program, *Work));
  ToInterpret = std::move(Laid.Code);
  Code = std::make_shared<Executable>(Executable{std::move(Laid.Interface), {}});
  return Error::success();
}

Error Job::prepareForVulkan(Session &Shared) {
  if ((Code = Shared.programs().recall(Options)))
    return Error::success();
  // A plan can be made for a target even where the code was compiled before.
  ProgramOptions ToRead = Options.Program;
  if (Options.PlanOnly)
    ToRead.TargetName.reset();
  VYRE_TRY(Entry Read,
           traced(Shared.timeline(), "read program", [&] { return readEntry(ToRead, *Work); }));
  if (Options.Check != CheckMode::Off) {
    VYRE_TRY(ToCheck, programToInterpret(Read, "--check", *Work));
  }
  const std::optional<std::string> &Named = Options.Program.TargetName;
  VYRE_TRY(const Target CompileFor, Named ? readTarget(Named) : Expected<Target>(Shared.target()));
  const TracedPhase Phase(Shared.timeline(), "compile", Label);
  return Shared.programs().obtain(std::move(Read), CompileFor, Options, Work).moveInto(Code);
}

/// Large data that only the device needs is made or read piece by piece as it is uploaded.
Error Job::openInputs() {
  const auto OpenAndKeep = [&](const Decl *Named, StringRef Source) -> Expected<Array> {
    const auto *Memory = dyn_cast<Buffer>(Named);
    const bool OnlyForDevice = Memory && Memory->Role != BufferKind::Push &&
                               (Options.Check == CheckMode::Off || Options.wantsInterpreter());
    VYRE_TRY(Array Data, (OnlyForDevice ? openArray : readArray)(Source, Named->Ty.scalar()));
    return Inputs.emplace(Named->Name, std::move(Data)).first->second.borrow();
  };
  VYRE_TRY(Wanted, Results::prepare(Code->Interface, Options));
  return readArguments(Code->Interface, Options.Inputs, OpenAndKeep).moveInto(Given);
}

Error Job::prepare(Session &Shared) {
  const bool PlansForFile = Options.PlanOnly && Options.Program.TargetName;
  const bool Interprets = Options.wantsInterpreter() && !PlansForFile;
  VYRE_CHECK(Interprets ? prepareForInterpreter() : prepareForVulkan(Shared));
  flushDiagnostics();
  VYRE_CHECK(traced(Shared.timeline(), "read inputs", [&] { return openInputs(); }));

  VYRE_TRY(const Target Limits, PlansForFile ? readTarget(Options.Program.TargetName)
                                : Interprets ? describeDevice(Options)
                                             : Expected<Target>(Shared.target()));
  VYRE_TRY(Plan, Options.PlanOnly ? planRun(Code->Interface, Given, Limits, MostListedLaunches)
                                  : planRun(Code->Interface, Given, Limits));
  if (!ToCheck)
    return Error::success();
  const TracedPhase Phase(Shared.timeline(), "check", Label);
  return Found.runReference(*ToCheck, Inputs, Limits);
}

Error Job::runOn(Device &On, Trace *Timeline) {
  VYRE_TRY(Execution Running, traced(Timeline, "upload", [&] {
             return Execution::prepare(On, Code->Words, Plan, Given);
           }));
  Running.printTo(&llvm::errs());
  Given.Data.clear();
  Inputs.clear();
  {
    const TracedPhase Phase(Timeline, "run", Label);
    On.FinishBy = Deadline(Options.TimeoutMs);
    const auto Lift = llvm::make_scope_exit([&] { On.FinishBy = {}; });
    VYRE_CHECK(Options.BenchmarkRuns == 0
                   ? Running.run()
                   : Running.benchmark(Options.BenchmarkRuns).moveInto(Times));
  }
  for (const std::string &Warning : Running.warnings())
    Work->Diags.warning({}, "{}", Warning);
  const TracedPhase Phase(Timeline, "read back", Label);
  VYRE_CHECK(Found.compare(Running, Plan));
  return Wanted->collect(Running);
}

Error Job::execute(Session &Shared) {
  if (Options.PlanOnly)
    return Error::success();
  if (!Options.wantsInterpreter()) {
    Expected<Device &> Gpu = Shared.device();
    return !Gpu ? Gpu.takeError() : runOn(*Gpu, Shared.timeline());
  }
  Observations Seen;
  const std::unique_ptr<Device> Interpreter = openInterpreter(
      ToInterpret, Found.interpreterOptions(Options.SubgroupSize.value_or(DefaultSubgroupSize)),
      Seen);
  VYRE_CHECK(runOn(*Interpreter, Shared.timeline()));
  return Found.report(Seen.Findings);
}

Error Job::stage(Session &Shared) {
  const TracedPhase Phase(Shared.timeline(), "write results", Label);
  return Wanted->stage();
}

Error Job::commit() {
  VYRE_CHECK(Wanted->commit());
  return Found.verdict();
}

void Job::print(raw_ostream &OS) const {
  if (Options.PlanOnly) {
    printPlan(OS, Plan);
  } else if (Times) {
    printBenchmark(OS, *Times);
  } else if (Options.PrintJson) {
    printMember(OS << '{');
    OS << "}\n";
  } else {
    Wanted->print(OS);
  }
}

void Job::printMember(raw_ostream &OS) const {
  if (!Options.PlanOnly && !Times) {
    Wanted->printJson(OS << R"("outputs": )");
    return;
  }
  std::string Report;
  llvm::raw_string_ostream Lines(Report);
  print(Lines);
  llvm::cantFail(Json::parse(Report))
      .print(OS << (Times ? R"("benchmark": )" : R"("plan": )"), JsonStyle::Line);
}

} // namespace vyre
