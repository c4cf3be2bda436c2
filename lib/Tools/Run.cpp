// vyre-run: compiles a kernel for a device, runs it on data, and delivers the results.

#include "Results.h"
#include "RunOptions.h"

#include "vyre/Tools/Compile.h"
#include "vyre/Tools/Mains.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

namespace vyre {
namespace {

constexpr ToolDescription Description = {
    "vyre-run",
    "Runs a kernel on a Vulkan device. FILE, or standard input, is a program as text or JSON, or "
    "a\n"
    "SPIR-V module from vyre-translate. Results with no --out or --expect are printed.",
    "  vyre-run saxpy.vyre --in a=2 --in x=1,2,3 --in y=10,20,30\n"
    "  vyre-run matmul.vyre --in a=a.npy --in b=b.npy --out c=c.npy\n"
    "  vyre-run add.vyre --in a=random:1000000 --in b=random:1000000:1 --benchmark\n"};

Error print(function_ref<void(raw_ostream &)> Print) {
  return writeFile("-", [&](raw_ostream &OS) {
    Print(OS);
    return Error::success();
  });
}

Error listDevices() {
  VYRE_TRY(const std::vector<Target> Devices, listVulkanDevices());
  return print([&](raw_ostream &OS) {
    for (auto [Index, Each] : llvm::enumerate(Devices))
      OS << compose("{}: {} ({}, {})\n", Index, Each.Name, spelling(Each.Kind), Each.Driver);
  });
}

/// Looks at the chosen device without opening it.
Expected<Target> describeDevice(const RunOptions &Options) {
  VYRE_TRY(std::vector<Target> Devices, listVulkanDevices());
  VYRE_TRY(const size_t Index, selectDevice(Devices, Options.Device.Selector));
  return std::move(Devices[Index]);
}

/// A compiled kernel with its data, and what is to become of the results.
struct Job {
  Executable Code;
  Arguments Given;
  Results Wanted;
};

Expected<Job> prepareJob(Entry Read, const Target &CompileFor, const RunOptions &Options,
                         Workspace &Work) {
  VYRE_TRY(Executable Code, compile(std::move(Read), CompileFor, Options.Program, Work));
  Work.flushDiagnostics(Options.Program.ShowRemarks);
  VYRE_TRY(Results Wanted, Results::prepare(Code.Interface, Options));
  VYRE_TRY(Arguments Given, readArguments(Code.Interface, Options.Inputs));
  return Job{std::move(Code), std::move(Given), std::move(Wanted)};
}

Error plan(Entry Read, const RunOptions &Options, Workspace &Work) {
  const std::optional<std::string> &Named = Options.Program.TargetName;
  VYRE_TRY(const Target Limits, Named ? readTarget(Named) : describeDevice(Options));
  VYRE_TRY(const Job Prepared, prepareJob(std::move(Read), Limits, Options, Work));
  VYRE_TRY(const RunPlan Plan, planRun(Prepared.Code.Interface, Prepared.Given, Limits));
  return print([&](raw_ostream &OS) { printPlan(OS, Plan); });
}

/// Everything that holds the device's memory ends here, so that the device can close afterwards.
Error execute(Job &Prepared, Device &On, const RunOptions &Options) {
  VYRE_TRY(const RunPlan Plan, planRun(Prepared.Code.Interface, Prepared.Given, On.target()));
  VYRE_TRY(Execution Running, Execution::prepare(On, Prepared.Code.Words, Plan, Prepared.Given));
  Prepared.Given.Data.clear();
  if (Options.BenchmarkRuns == 0) {
    VYRE_CHECK(Running.run());
  } else {
    VYRE_TRY(const BenchmarkReport Report, Running.benchmark(Options.BenchmarkRuns));
    VYRE_CHECK(print([&](raw_ostream &OS) { printBenchmark(OS, Report); }));
  }
  return Prepared.Wanted.collect(Running);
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

  VYRE_TRY(const std::unique_ptr<Device> On, openVulkanDevice(Options.Device));
  const std::optional<std::string> &Named = Options.Program.TargetName;
  VYRE_TRY(const Target CompileFor, Named ? readTarget(Named) : On->target());
  VYRE_TRY(Job Prepared, prepareJob(std::move(Read), CompileFor, Options, Work));
  VYRE_CHECK(execute(Prepared, *On, Options));
  VYRE_CHECK(On->close());
  return Prepared.Wanted.deliver();
}

} // namespace

int runMain(ArrayRef<const char *> Arguments) {
  RunOptions Options;
  if (const std::string Preferred = llvm::sys::Process::GetEnv("VYRE_DEVICE").value_or("");
      !Preferred.empty())
    Options.Device.Selector = Preferred;
  return runTool(Arguments, Description, Options.table(), Options.Program,
                 [&](Workspace &Work) { return run(Options, Work); });
}

} // namespace vyre
