// Benchmarks on a model of a GPU whose driver raises its clocks only under load.

#include "Signature.h"
#include "vyre/Runtime/Execution.h"

#include <algorithm>

namespace vyre::test {
namespace {

/// A launch takes 0.01 ms at full speed, and a zero-fill likewise. Only a submission that takes
/// 1 ms counts as load.
class ThrottledGpu final : public Device {
public:
  ThrottledGpu() { Limits.Kind = DeviceKind::Discrete; }

  const Target &target() const override { return Limits; }
  Expected<std::unique_ptr<DeviceBuffer>> allocate(uint64_t Bytes) override {
    if (Bytes > FreeBytes)
      return cannotRun("out of memory");
    return std::make_unique<DeviceBuffer>(Bytes);
  }
  Error write(DeviceBuffer &, ArrayRef<std::byte>, uint64_t) override { return Error::success(); }
  Error read(const DeviceBuffer &, MutableArrayRef<std::byte>, uint64_t) override {
    return Error::success();
  }
  Expected<MutableArrayRef<std::byte>> map(DeviceBuffer &) override { return cannotRun("unused"); }
  Expected<std::unique_ptr<DeviceKernel>> load(ArrayRef<uint32_t>, const EntryPoint &) override {
    return std::make_unique<DeviceKernel>();
  }
  Error submit(ArrayRef<Command>, StringRef) override { return Error::success(); }
  Expected<Timings> time(ArrayRef<Command>, ArrayRef<Command> Commands) override {
    const double Each = 0.01 * Slowdown(Load);
    const double Total = Each * static_cast<double>(Commands.size());
    Load += Total >= 1 ? Total : 0;
    return Timings{Total, std::vector(Commands.size(), Each)};
  }
  Error close() override { return Error::success(); }

  Target Limits;
  uint64_t FreeBytes = UINT64_MAX;
  /// After so many milliseconds of load.
  std::function<double(double)> Slowdown = [](double) { return 1; };
  double Load = 0;
};

class WarmingUp : public SignatureTest {
protected:
  WarmingUp() {
    EntryPoint &Entry = Interface.EntryPoints.emplace_back();
    Entry.Name = "k";
    Entry.Parameters = {Delivery::Push, 4, 1, {}};
    Interface.Steps =
        B.block([&] { appendLaunchStep({&Entry, B.u32(1), {B.u32(1), B.u32(1), B.u32(1)}}, B); });
    Gpu.LastKnownFast = {};
  }

  double medianMs() {
    const Arguments Given = unwrap(readArguments(Interface, {}));
    const RunPlan Plan = unwrap(planRun(Interface, Given, {}));
    return unwrap(unwrap(Execution::prepare(Gpu, {}, Plan, Given)).benchmark(5)).MedianMs;
  }

  ThrottledGpu Gpu;
};

TEST_F(WarmingUp, OutlastsSteadyTimesAtLowClocks) {
  Gpu.Slowdown = [](double Load) { return Load < 300 ? 5 : 1; };
  EXPECT_DOUBLE_EQ(medianMs(), 0.01);
  EXPECT_LT(Gpu.Load, 600);
}

TEST_F(WarmingUp, GoesOnWhileTheTimesFall) {
  Gpu.Slowdown = [](double Load) { return std::max(1.0, 5 - Load / 300); };
  EXPECT_DOUBLE_EQ(medianMs(), 0.01);
}

TEST_F(WarmingUp, EndsWhereTheTimesNeverSettle) {
  Gpu.Slowdown = [](double Load) { return 1 + 1e6 / (1e3 + Load); };
  medianMs();
  EXPECT_GE(Gpu.Load, 1900);
  EXPECT_LT(Gpu.Load, 3000);
}

TEST_F(WarmingUp, IsSkippedWhileTheDeviceIsKnownToBeFast) {
  const auto Before = std::chrono::steady_clock::now();
  medianMs();
  EXPECT_GE(Gpu.LastKnownFast, Before);
  Gpu.LastKnownFast += std::chrono::hours(1);
  Gpu.Load = 0;
  medianMs();
  EXPECT_EQ(Gpu.Load, 0);
}

TEST_F(WarmingUp, IsSkippedOnASoftwareDevice) {
  Gpu.Limits.Kind = DeviceKind::Software;
  medianMs();
  EXPECT_EQ(Gpu.Load, 0);
}

TEST_F(WarmingUp, NeedsNoSpareMemory) {
  Gpu.FreeBytes = 1024;
  EXPECT_DOUBLE_EQ(medianMs(), 0.01);
}

TEST_F(WarmingUp, LeavesMostOfATimeout) {
  Gpu.FinishBy = Deadline(1000);
  medianMs();
  EXPECT_LT(Gpu.Load, 260);
}

} // namespace
} // namespace vyre::test
