// Finds the `out` buffers to whose every element a nest stores, so that nothing has to zero them.

#ifndef VYRE_LIB_SCHEDULE_ANALYSIS_COVERAGE_H
#define VYRE_LIB_SCHEDULE_ANALYSIS_COVERAGE_H

#include "Analysis/LoopNest.h"

namespace vyre {

BufferSet findOverwritten(LoopNest &Nest);

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_ANALYSIS_COVERAGE_H
