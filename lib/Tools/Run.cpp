// vyre-run: compiles a kernel for a device, runs it on data, and delivers the results.

#include "Check.h"
#include "Results.h"
#include "RunOptions.h"

#include "vyre/Data/ArrayIO.h"
#include "vyre/Tools/Compile.h"
#include "vyre/Tools/Mains.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

namespace vyre {
namespace {

constexpr ToolDescription RunDescription = {
    "vyre-run",
    "Runs a kernel on a Vulkan device. FILE, or standard input, is a program in any form, or "
    "a\n"
    "SPIR-V module from vyre-translate. Results with no --out or --expect are printed.",
    "  vyre-run saxpy.vyre --in a=2 --in x=1,2,3 --in y=10,20,30\n"
    "  vyre-run matmul.vyre --in a=a.npy --in b=b.npy --out c=c.npy\n"
    "  vyre-run sum.vyre --in x=iota:1000 --device=interp --check\n"
    "  vyre-run add.vyre --in a=random:1000000 --in b=random:1000000:1 --benchmark\n"};

Error print(function_ref<void(raw_ostream &)> Print) {
  return writeFile("-", [&](raw_ostream &OS) {
    Print(OS);
    return Error::success();
  });
}

/// The interpreter is listed even where Vulkan then turns out to have no device.
Error listDevices() {
  Expected<std::vector<Target>> Devices = listVulkanDevices();
  Error Printed = print([&](raw_ostream &OS) {
    if (Devices)
      for (auto [Index, Each] : llvm::enumerate(*Devices))
        OS << compose("{}: {} ({}, {})\n", Index, Each.Name, spelling(Each.Kind), Each.Driver);
    OS << InterpreterName << ": the reference interpreter\n";
  });
  return llvm::joinErrors(Devices.takeError(), std::move(Printed));
}

/// Looks at the chosen device without opening it.
Expected<Target> describeDevice(const RunOptions &Options) {
  if (Options.wantsInterpreter())
    return interpreterTarget(Options.SubgroupSize.value_or(DefaultSubgroupSize));
  VYRE_TRY(std::vector<Target> Devices, listVulkanDevices());
  VYRE_TRY(const size_t Index, selectDevice(Devices, Options.Device.Selector));
  return std::move(Devices[Index]);
}

/// A compiled kernel with its data, and what is to become of the results.
struct Job {
  Executable Code;
  Results Wanted;
  /// Each is read once, and `Given` borrows from it.
  std::map<std::string, Array> Inputs;
  Arguments Given;
};

Expected<Job> prepareJob(Executable Code, const RunOptions &Options, Workspace &Work) {
  Work.flushDiagnostics(Options.Program.ShowRemarks);
  VYRE_TRY(Results Wanted, Results::prepare(Code.Interface, Options));
  std::map<std::string, Array> Inputs;
  const auto ReadAndKeep = [&](const Decl *Named, StringRef Source) -> Expected<Array> {
    VYRE_TRY(Array Data, readArray(Source, Named->Ty.scalar()));
    return Inputs.emplace(Named->Name, std::move(Data)).first->second.borrow();
  };
  VYRE_TRY(Arguments Given, readArguments(Code.Interface, Options.Inputs, ReadAndKeep));
  return Job{std::move(Code), std::move(Wanted), std::move(Inputs), std::move(Given)};
}

Error printPlanOf(Executable Code, const Target &Limits, const RunOptions &Options,
                  Workspace &Work) {
  VYRE_TRY(const Job Prepared, prepareJob(std::move(Code), Options, Work));
  VYRE_TRY(const RunPlan Plan,
           planRun(Prepared.Code.Interface, Prepared.Given, Limits, MostListedLaunches));
  return print([&](raw_ostream &OS) { printPlan(OS, Plan); });
}

Error plan(Entry Read, const RunOptions &Options, Workspace &Work) {
  const std::optional<std::string> &Named = Options.Program.TargetName;
  VYRE_TRY(const Target Limits, Named ? readTarget(Named) : describeDevice(Options));
  if (Options.wantsInterpreter() && !Named) {
    VYRE_TRY(InterpretedProgram Laid, prepareToInterpret(Read, Options.Program, Work));
    return printPlanOf({std::move(Laid.Interface), {}}, Limits, Options, Work);
  }
  VYRE_TRY(Executable Code, compile(std::move(Read), Limits, Options.Program, Work));
  return printPlanOf(std::move(Code), Limits, Options, Work);
}

/// Everything that holds the device's memory ends here, so that the device can close afterwards.
Error execute(Job &Prepared, Device &On, Checks &Found, const RunOptions &Options,
              Diagnostics &Diags) {
  VYRE_TRY(const RunPlan Plan, planRun(Prepared.Code.Interface, Prepared.Given, On.target()));
  VYRE_TRY(Execution Running, Execution::prepare(On, Prepared.Code.Words, Plan, Prepared.Given));
  Running.printTo(&llvm::errs());
  Prepared.Given.Data.clear();
  Prepared.Inputs.clear();
  if (Options.BenchmarkRuns == 0) {
    VYRE_CHECK(Running.run());
  } else {
    VYRE_TRY(const BenchmarkReport Report, Running.benchmark(Options.BenchmarkRuns));
    VYRE_CHECK(print([&](raw_ostream &OS) { printBenchmark(OS, Report); }));
  }
  for (const std::string &Warning : Running.warnings())
    Diags.warning({}, "{}", Warning);
  VYRE_CHECK(Found.compare(Running, Plan));
  return Prepared.Wanted.collect(Running);
}

Error runInInterpreter(const Entry &Read, Checks &Found, const RunOptions &Options,
                       Workspace &Work) {
  VYRE_TRY(InterpretedProgram Laid, prepareToInterpret(Read, Options.Program, Work));
  VYRE_TRY(Job Prepared, prepareJob({std::move(Laid.Interface), {}}, Options, Work));
  Observations Seen;
  const std::unique_ptr<Device> On = openInterpreter(
      Laid.Code, Found.interpreterOptions(Options.SubgroupSize.value_or(DefaultSubgroupSize)),
      Seen);
  VYRE_CHECK(execute(Prepared, *On, Found, Options, Work.Diags));
  VYRE_CHECK(Found.report(Seen.Findings));
  return Prepared.Wanted.deliver();
}

Error runOnVulkan(Entry Read, Checks &Found, const RunOptions &Options, Workspace &Work) {
  std::optional<Module> ToCheck;
  if (Options.Check != CheckMode::Off) {
    VYRE_TRY(ToCheck, programToInterpret(Read, "--check", Work));
  }
  VYRE_TRY(const std::unique_ptr<Device> On, openVulkanDevice(Options.Device));
  const std::optional<std::string> &Named = Options.Program.TargetName;
  VYRE_TRY(const Target CompileFor, Named ? readTarget(Named) : On->target());
  VYRE_TRY(Executable Code, compile(std::move(Read), CompileFor, Options.Program, Work));
  VYRE_TRY(Job Prepared, prepareJob(std::move(Code), Options, Work));
  if (ToCheck)
    VYRE_CHECK(Found.runReference(*ToCheck, Prepared.Inputs, On->target()));
  VYRE_CHECK(execute(Prepared, *On, Found, Options, Work.Diags));
  VYRE_CHECK(On->close());
  return Prepared.Wanted.deliver();
}

Error run(RunOptions &Options, Workspace &Work) {
  if (Options.ListDevices)
    return listDevices();
  if (Options.DescribeDevice) {
    VYRE_TRY(const Target Described, describeDevice(Options));
    return print([&](raw_ostream &OS) { printTarget(OS, Described); });
  }
  VYRE_CHECK(Options.check());
  VYRE_TRY(Entry Read, readEntry(Options.Program, Work));
  if (Options.PlanOnly)
    return plan(std::move(Read), Options, Work);

  Checks Found(Options, Work.Diags);
  VYRE_CHECK(Options.wantsInterpreter() ? runInInterpreter(Read, Found, Options, Work)
                                        : runOnVulkan(std::move(Read), Found, Options, Work));
  return Found.verdict();
}

} // namespace

int runMain(ArrayRef<const char *> Arguments) {
  RunOptions Options;
  if (const std::string Preferred = llvm::sys::Process::GetEnv("VYRE_DEVICE").value_or("");
      !Preferred.empty())
    Options.Device.Selector = Preferred;
  return runTool(Arguments, RunDescription, Options.table(), Options.Program,
                 [&](Workspace &Work) { return run(Options, Work); });
}

} // namespace vyre
