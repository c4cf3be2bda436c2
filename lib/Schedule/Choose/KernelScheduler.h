// Finds the schedules of one kernel: it completes those that are given, or else ranks candidates at
// the sizes of the run, or else at a few typical shapes.

#ifndef VYRE_LIB_SCHEDULE_CHOOSE_KERNELSCHEDULER_H
#define VYRE_LIB_SCHEDULE_CHOOSE_KERNELSCHEDULER_H

#include "Choose/Candidates.h"

#include <memory>

namespace vyre {

/// A whole schedule, with the nest and the mapping that it stands for.
struct ScheduledNest {
  Schedule Text;
  std::shared_ptr<LoopNest> Nest;
  Mapping Plan;
};

/// The first whose conditions hold is launched. `Sizes` may be null.
std::vector<ScheduledNest> scheduleKernel(const Kernel *K, const SizeSample *Sizes,
                                          PassContext &Context);

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CHOOSE_KERNELSCHEDULER_H
