// A GPU's driver lowers the clocks of a device that has been mostly idle for some seconds, which
// made a kernel five times as slow on an NVIDIA H200, and raises them under load. A small kernel
// that is timed run by run is no such load, and its times are as steady at low clocks as at high
// ones. So the device is kept busy with zero-fills for a least time, and then until the work stops
// getting faster. All times here are milliseconds by the device's clock.

#include "WarmUp.h"

#include <algorithm>
#include <limits>

namespace vyre {

/// The first runs let the driver finish compiling, and fill the caches.
constexpr unsigned RunsInAProbe = 3;
constexpr double LoadBetweenProbes = 50, LeastLoad = 400, MostLoad = 2000;
/// The times have settled once this many probes in a row gain less than 3% on the best.
constexpr unsigned SteadyProbes = 3;
constexpr double NoGain = 0.97;

/// Adds the time that the device was busy to `Busy`, and gives that of the fastest run.
static Expected<double> probe(function_ref<Expected<double>()> TimeRun, double &Busy) {
  double Fastest = std::numeric_limits<double>::infinity();
  for (unsigned Run = 0; Run < RunsInAProbe; ++Run) {
    VYRE_TRY(const double Taken, TimeRun());
    Fastest = std::min(Fastest, Taken);
    Busy += Taken;
  }
  return Fastest;
}

static Error keepBusy(Device &On, DeviceBuffer &Scratch, double &Busy) {
  // Enough that the gap between two submissions is small beside one.
  constexpr size_t FillsAtOnce = 128;
  // A clock that sees no time pass must not keep the loop going.
  constexpr double LeastCounted = 0.1;
  const std::vector<Command> Fills(FillsAtOnce, ZeroCommand{&Scratch});
  for (const double End = Busy + LoadBetweenProbes; Busy < End;) {
    VYRE_TRY(const Timings Taken, On.time({}, Fills));
    Busy += std::max(Taken.Total, LeastCounted);
  }
  return Error::success();
}

static bool scalesClocks(const Target &Limits) {
  return Limits.Kind == DeviceKind::Discrete || Limits.Kind == DeviceKind::Integrated ||
         Limits.Kind == DeviceKind::Virtual;
}

Error warmUp(Device &On, function_ref<Expected<double>()> TimeRun) {
  using Clock = std::chrono::steady_clock;
  double Busy = 0;
  VYRE_TRY(double Best, probe(TimeRun, Busy));
  if (!scalesClocks(On.target()) || Clock::now() < On.LastKnownFast + std::chrono::seconds(1))
    return Error::success();

  // The benchmark must still fit the memory and the timeout.
  constexpr uint64_t ScratchBytes = 16 << 20;
  const auto Scratch = llvm::expectedToStdOptional(On.allocate(ScratchBytes));
  const double Most =
      std::min(MostLoad, Busy + static_cast<double>(On.FinishBy.nanosecondsLeft()) / 1e6 / 4 -
                             LoadBetweenProbes);
  for (unsigned Steady = 0;
       Scratch && Busy < Most && (Busy < LeastLoad || Steady < SteadyProbes);) {
    VYRE_CHECK(keepBusy(On, **Scratch, Busy));
    VYRE_TRY(const double Latest, probe(TimeRun, Busy));
    Steady = Latest < NoGain * Best ? 0 : Steady + 1;
    Best = std::min(Best, Latest);
  }
  if (Busy >= LeastLoad)
    On.LastKnownFast = Clock::now();
  return Error::success();
}

} // namespace vyre
