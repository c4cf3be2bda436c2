// A moment by which work must be complete.

#ifndef VYRE_SUPPORT_DEADLINE_H
#define VYRE_SUPPORT_DEADLINE_H

#include "vyre/Support/Error.h"

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace vyre {

class Deadline {
public:
  Deadline() = default;
  /// That long from now, or never for 0.
  explicit Deadline(uint32_t Milliseconds)
      : Milliseconds(Milliseconds), End(Clock::now() + std::chrono::milliseconds(Milliseconds)) {}

  /// UINT64_MAX where there is no end.
  uint64_t nanosecondsLeft() const {
    if (Milliseconds == 0)
      return UINT64_MAX;
    return std::max<int64_t>(std::chrono::nanoseconds(End - Clock::now()).count(), 0);
  }

  Error missed() const {
    return cannotRun("the work did not end within {} ms; raise --timeout, or look for a loop that "
                     "never ends",
                     Milliseconds);
  }

  Error check() const { return nanosecondsLeft() == 0 ? missed() : Error::success(); }

private:
  using Clock = std::chrono::steady_clock;

  uint32_t Milliseconds = 0;
  Clock::time_point End;
};

} // namespace vyre

#endif // VYRE_SUPPORT_DEADLINE_H
