// Carries out a plan on a device.
//
//   VYRE_TRY(const Arguments Given, readArguments(Interface, Inputs));
//   VYRE_TRY(const RunPlan Plan, planRun(Interface, Given, Gpu.target()));
//   VYRE_TRY(Execution Job, Execution::prepare(Gpu, Spirv, Plan, Given));
//   VYRE_CHECK(Job.run());
//   VYRE_TRY(const Array Result, Job.read(Output));

#ifndef VYRE_RUNTIME_EXECUTION_H
#define VYRE_RUNTIME_EXECUTION_H

#include "vyre/Runtime/Benchmark.h"
#include "vyre/Runtime/Device.h"
#include "vyre/Runtime/RunPlan.h"

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace vyre {

/// A plan whose kernels and inputs are on the device. It must not outlive either.
class Execution {
public:
  /// `Given` is not needed afterwards, so its memory can go before the results arrive.
  static Expected<Execution> prepare(Device &On, ArrayRef<uint32_t> Spirv, const RunPlan &Plan,
                                     const Arguments &Given);

  Error run();
  /// Instead of run(), and with the same results: every run starts from the same inputs.
  /// `Runs` is not 0.
  Expected<BenchmarkReport> benchmark(unsigned Runs);

  /// The traps of the last run that were resumed.
  ArrayRef<std::string> warnings() const { return Warnings; }

  /// The contents of a buffer of the plan. The lanes of a vector are the last dimension. With
  /// `@range` it is that part, flat.
  Expected<Array> read(const Buffer *Result);

private:
  struct StatusWord {
    const EntryPoint *Entry;
    std::unique_ptr<DeviceBuffer> Memory;
  };

  Execution(Device &On, const RunPlan &Plan) : On(&On), Plan(&Plan) {}

  Expected<std::unique_ptr<DeviceBuffer>> allocate(const PlannedBuffer &Planned);
  Error upload(const Arguments &Given);
  Error addLaunch(const PlannedLaunch &Launch, ArrayRef<uint32_t> Spirv);
  Expected<DeviceBuffer *> addStatusWord(const EntryPoint &Entry);
  Error checkStatusWords();

  Device *On;
  const RunPlan *Plan;
  std::map<const Buffer *, std::unique_ptr<DeviceBuffer>> Memory;
  std::map<const EntryPoint *, std::unique_ptr<DeviceKernel>> Kernels;
  std::vector<StatusWord> StatusWords;
  std::vector<Command> Commands;
  std::vector<std::string> Warnings;
};

} // namespace vyre

#endif // VYRE_RUNTIME_EXECUTION_H
