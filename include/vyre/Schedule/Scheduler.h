// The choice of schedules on its own. The pass apply-schedules makes the same one, and lowers it.

#ifndef VYRE_SCHEDULE_SCHEDULER_H
#define VYRE_SCHEDULE_SCHEDULER_H

#include "vyre/Schedule/Schedule.h"
#include "vyre/Transforms/Passes.h"

namespace vyre {

/// Whole schedules, with no factor left open, for a module as the passes before apply-schedules
/// leave it. An illegal one among those given is reported as an error.
std::vector<Schedule> chooseSchedules(const Module &M, PassContext &Context);

} // namespace vyre

#endif // VYRE_SCHEDULE_SCHEDULER_H
