#include "vyre/Runtime/Benchmark.h"

#include "vyre/Support/Json.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <cassert>
#include <cmath>

namespace vyre {

static double medianOf(ArrayRef<RunTimes> Runs, function_ref<double(const RunTimes &)> Pick) {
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

static std::vector<LaunchTime> launchTimes(ArrayRef<RunTimes> Runs) {
  std::vector<LaunchTime> Launches;
  for (const auto [Index, Step] : llvm::enumerate(Runs.back().Launches)) {
    // The order of atomics may send runs along different paths.
    const auto OneLaunch = [&, Index = Index](const RunTimes &Run) {
      const RunTimes::Step Own =
          Index < Run.Launches.size() ? Run.Launches[Index] : RunTimes::Step();
      return Own.Total / static_cast<double>(std::max<uint64_t>(Own.Count, 1));
    };
    if (Step.Entry)
      Launches.push_back({Step.Entry->kernelName().str(), medianOf(Runs, OneLaunch), Step.Count});
  }
  return Launches;
}

BenchmarkReport summarizeRuns(const RunPlan &Plan, ArrayRef<RunTimes> Runs) {
  assert(!Runs.empty() && "no runs have no median");
  BenchmarkReport Report;
  Report.DeviceName = Plan.Limits.Name;
  Report.Runs = Runs.size();
  Report.MedianMs = medianOf(Runs, [](const RunTimes &Run) { return Run.Total; });
  Report.MinMs = std::ranges::min_element(Runs, {}, &RunTimes::Total)->Total;
  if (Report.MedianMs > 0)
    Report.GigabytesPerSecond = static_cast<double>(bytesMoved(Plan)) / Report.MedianMs / 1e6;
  Report.Launches = launchTimes(Runs);
  return Report;
}

/// Six decimals of a millisecond are a nanosecond, and no clock is finer.
static Json rounded(double Number) { return std::round(Number * 1e6) / 1e6; }

void printBenchmark(raw_ostream &OS, const BenchmarkReport &Report) {
  const auto ToJson = [](const LaunchTime &Launch) -> Json {
    return Json::object()
        .add("kernel", Launch.KernelName)
        .add("median_ms", rounded(Launch.MedianMs))
        .add("count", Launch.Count);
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
