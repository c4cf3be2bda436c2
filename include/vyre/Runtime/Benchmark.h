// What `vyre-run --benchmark` reports.

#ifndef VYRE_RUNTIME_BENCHMARK_H
#define VYRE_RUNTIME_BENCHMARK_H

#include "vyre/Runtime/Device.h"
#include "vyre/Runtime/RunPlan.h"

#include <string>
#include <vector>

namespace vyre {

struct LaunchTime {
  std::string KernelName;
  double MedianMs;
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

/// Condenses the timings of one or more runs of the commands that carry out a plan.
BenchmarkReport summarizeRuns(const RunPlan &Plan, ArrayRef<Command> Commands,
                              ArrayRef<Timings> Runs);

void printBenchmark(raw_ostream &OS, const BenchmarkReport &Report);

} // namespace vyre

#endif // VYRE_RUNTIME_BENCHMARK_H
