// Places the device's timestamps on the host's time line.
//
// The two clocks differ by an unknown offset. Work cannot start before it is submitted, so each
// submission gives a lower bound on that offset, and the greatest so far is used. Work may then
// appear a few microseconds early, but always between its submission and the end of the wait.

#ifndef VYRE_LIB_VULKAN_DEVICETRACK_H
#define VYRE_LIB_VULKAN_DEVICETRACK_H

#include "Stopwatch.h"
#include "vyre/Support/Trace.h"

#include <optional>

namespace vyre::vulkan {

class DeviceTrack {
public:
  explicit DeviceTrack(Trace &Timeline) : Timeline(Timeline) {}

  /// Takes the work of a complete submission. Laps `I` and `I + 1` lie around `Work[I]`.
  Error add(const Stopwatch &Laps, MutableArrayRef<Trace::Event> Work,
            Trace::Clock::time_point Submitted);

private:
  Trace &Timeline;
  /// The latest lap, by both clocks.
  std::optional<uint64_t> LastTick;
  Trace::Clock::time_point LastMoment;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_DEVICETRACK_H
