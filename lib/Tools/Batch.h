// `vyre-run --batch`: many jobs on one device, with one line of JSON in answer to each.

#ifndef VYRE_LIB_TOOLS_BATCH_H
#define VYRE_LIB_TOOLS_BATCH_H

#include "Session.h"

namespace vyre {

/// Fails with the highest exit code of any job.
Error runBatch(const RunOptions &Defaults, Session &Shared);

} // namespace vyre

#endif // VYRE_LIB_TOOLS_BATCH_H
