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
#include <memory>
#include <string>

namespace vyre {

class DeviceHost;

/// The bytes of a buffer that are its result. The lanes of a vector are the last dimension.
struct ResultPart {
  Type Element;
  ArrayShape Shape;
  uint64_t Offset = 0;
};

/// A plan whose inputs are on the device. It must not outlive the plan, the device or the SPIR-V,
/// from which a kernel is loaded when it is first launched.
class Execution {
public:
  /// `Given` is not needed afterwards, so its memory can go before the results arrive.
  static Expected<Execution> prepare(Device &On, ArrayRef<uint32_t> Spirv, const RunPlan &Plan,
                                     const Arguments &Given);
  /// One with no memory yet. The caller fills slotOf() for each buffer of the plan before a run.
  Execution(Device &On, ArrayRef<uint32_t> Spirv, const RunPlan &Plan);
  Execution(Execution &&) noexcept;
  Execution &operator=(Execution &&) noexcept;
  ~Execution();

  /// Those of the planned launches, as prepare() does, so that a timeout need not cover them.
  Error loadFirstKernels();

  /// Where a pipeline's `print` speaks, if the ABI has kept any.
  void printTo(raw_ostream *OS);

  /// start(), which waits only where a pipeline reads an element, and then finish().
  Error run();
  Error start();
  Error finish();
  /// Instead of run(), and with the same results: every run starts from the same inputs.
  /// `Runs` is not 0.
  Expected<BenchmarkReport> benchmark(unsigned Runs);

  /// The traps of the last run that were resumed.
  ArrayRef<std::string> warnings() const;
  /// The first operation of the pipeline's own code that has made a NaN from numbers, or null.
  const Expr *firstNanOnHost() const;

  /// The contents of a buffer of the plan. The lanes of a vector are the last dimension. With
  /// `@range` it is that part, flat.
  Expected<Array> read(const Buffer *Result);
  /// The same as a deferred array, which must not outlive this.
  Expected<Array> open(const Buffer *Result);
  /// Where that lies in its memory.
  ResultPart partOf(const Buffer *Result) const;
  /// The memory of a buffer of the plan. `swap` changes it, so ask after the run.
  DeviceBuffer &memoryOf(const Buffer *Param);
  /// Where that memory is held, for a caller that shares it between executions. It has the planned
  /// size. The reference lasts until the next call of any member.
  std::shared_ptr<DeviceBuffer> &slotOf(const Buffer *Param);
  /// Gives back the memory that is kept for the temporaries of the next run.
  void releaseTemporaries();

private:
  const RunPlan *Plan;
  std::unique_ptr<DeviceHost> Steps;
};

} // namespace vyre

#endif // VYRE_RUNTIME_EXECUTION_H
