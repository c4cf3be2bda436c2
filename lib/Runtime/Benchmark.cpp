#include "vyre/Runtime/Benchmark.h"

#include "vyre/Support/Json.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <cassert>
#include <cmath>

namespace vyre {

static double medianOf(ArrayRef<Timings> Runs, function_ref<double(const Timings &)> Pick) {
  SmallVector<double> Samples(llvm::map_range(Runs, Pick));
  llvm::sort(Samples);
  return (Samples[(Samples.size() - 1) / 2] + Samples[Samples.size() / 2]) / 2;
}

static uint64_t bytesMoved(const RunPlan &Plan) {
  uint64_t Bytes = 0;
  for (const PlannedBuffer &Memory : Plan.Buffers)
    Bytes += Memory.Bytes * (Memory.Param->Role == BufferKind::InOut ? 2 : 1);
  return Bytes;
}

static std::vector<LaunchTime> launchTimes(const RunPlan &Plan, ArrayRef<Command> Commands,
                                           ArrayRef<Timings> Runs) {
  std::vector<LaunchTime> Launches;
  size_t Index = 0;
  for (const PlannedStep &Next : Plan.Steps) {
    const auto *Launch = std::get_if<PlannedLaunch>(&Next);
    if (!Launch)
      continue;
    while (!std::holds_alternative<DispatchCommand>(Commands[Index]))
      ++Index;
    Launches.push_back({Launch->Entry->Name,
                        medianOf(Runs, [&](const Timings &Run) { return Run.PerCommand[Index]; })});
    ++Index;
  }
  return Launches;
}

BenchmarkReport summarizeRuns(const RunPlan &Plan, ArrayRef<Command> Commands,
                              ArrayRef<Timings> Runs) {
  assert(!Runs.empty() && "no runs have no median");
  BenchmarkReport Report;
  Report.DeviceName = Plan.DeviceName;
  Report.Runs = Runs.size();
  Report.MedianMs = medianOf(Runs, [](const Timings &Run) { return Run.Total; });
  Report.MinMs = std::ranges::min_element(Runs, {}, &Timings::Total)->Total;
  if (Report.MedianMs > 0)
    Report.GigabytesPerSecond = static_cast<double>(bytesMoved(Plan)) / Report.MedianMs / 1e6;
  Report.Launches = launchTimes(Plan, Commands, Runs);
  return Report;
}

/// Six decimals of a millisecond are a nanosecond, and no clock is finer.
static Json rounded(double Number) { return std::round(Number * 1e6) / 1e6; }

void printBenchmark(raw_ostream &OS, const BenchmarkReport &Report) {
  const auto ToJson = [](const LaunchTime &Launch) -> Json {
    return Json::object()
        .add("kernel", Launch.KernelName)
        .add("median_ms", rounded(Launch.MedianMs));
  };
  Json::object()
      .add("device", Report.DeviceName)
      .add("runs", Report.Runs)
      .add("median_ms", rounded(Report.MedianMs))
      .add("min_ms", rounded(Report.MinMs))
      .add("gb_per_s", rounded(Report.GigabytesPerSecond))
      .add("launches", Json::array(Report.Launches, ToJson))
      .print(OS, JsonStyle::Readable);
  OS << '\n';
}

} // namespace vyre
