// What `vyre-run --benchmark` reports.

#ifndef VYRE_RUNTIME_BENCHMARK_H
#define VYRE_RUNTIME_BENCHMARK_H

#include "vyre/Runtime/RunPlan.h"

#include <string>
#include <vector>

namespace vyre {

/// Milliseconds of one run, by the device's clock.
struct RunTimes {
  /// All the launches that one step has made.
  struct Step {
    const EntryPoint *Entry = nullptr;
    uint64_t Count = 0;
    double Total = 0;
  };

  double Total = 0;
  std::vector<Step> Launches;
};

/// Of a step that launches `Count` times in a run. The time is that of one launch.
struct LaunchTime {
  std::string KernelName;
  double MedianMs;
  uint64_t Count;
};

struct BenchmarkReport {
  std::string DeviceName;
  size_t Runs = 0;
  double MedianMs = 0;
  double MinMs = 0;
  /// Counts each buffer once, and an `inout` buffer twice. 0 where the clock saw no time pass.
  double GigabytesPerSecond = 0;
  std::vector<LaunchTime> Launches;
};

/// Condenses the timings of one or more runs of a plan.
BenchmarkReport summarizeRuns(const RunPlan &Plan, ArrayRef<RunTimes> Runs);

void printBenchmark(raw_ostream &OS, const BenchmarkReport &Report);

} // namespace vyre

#endif // VYRE_RUNTIME_BENCHMARK_H
