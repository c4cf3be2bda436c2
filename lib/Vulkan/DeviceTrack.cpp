#include "DeviceTrack.h"

#include <algorithm>
#include <cmath>

namespace vyre::vulkan {

Error DeviceTrack::add(const Stopwatch &Laps, MutableArrayRef<Trace::Event> Work,
                       Trace::Clock::time_point Submitted) {
  VYRE_TRY(const std::vector<uint64_t> Ticks, Laps.read());
  const auto Advance = [&](uint64_t Tick) {
    const double Elapsed = Laps.nanosecondsBetween(LastTick.value_or(Tick), Tick);
    LastTick = Tick;
    return LastMoment =
               std::max(LastMoment + std::chrono::nanoseconds(std::llround(Elapsed)), Submitted);
  };
  Advance(Ticks.front());
  for (size_t Index = 0; Index < Work.size(); ++Index) {
    Work[Index].Start = LastMoment;
    Work[Index].End = Advance(Ticks[Index + 1]);
    Timeline.addDeviceWork(std::move(Work[Index]));
  }
  return Error::success();
}

} // namespace vyre::vulkan
