// What `--autotune` times and saves for one kernel. Unlike a schedule that is given, it is only a
// preference: where it no longer fits the kernel or the target, the cost model chooses.

#ifndef VYRE_SCHEDULE_TUNEDSCHEDULE_H
#define VYRE_SCHEDULE_TUNEDSCHEDULE_H

#include "vyre/Schedule/AxisSchedule.h"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace vyre {

struct TunedSchedule {
  using Numbers = std::map<std::string, uint64_t>;

  std::string Kernel;
  /// Of the run that was timed: the sizes and the lengths of `T[]` buffers, and the bits of the
  /// integer scalars.
  Numbers Sizes = {}, Scalars = {};
  /// Whether small sizes are compiled in as constants, which changes what axes there are.
  bool HasConstantSizes = false;
  std::vector<AxisSchedule> Axes = {};

  /// Whether two are for one kernel and one size class: each size lies between the same two powers
  /// of two.
  bool competesWith(const TunedSchedule &Other) const;

  /// Those with one factor doubled or halved. Some are illegal.
  std::vector<TunedSchedule> neighbours() const;
};

/// "rows{j: threads 8, vector 4; x: threads 4}".
std::string toString(const TunedSchedule &Tuned);

} // namespace vyre

#endif // VYRE_SCHEDULE_TUNEDSCHEDULE_H
