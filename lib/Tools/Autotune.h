// `vyre-run --autotune`: searches for the fastest constants and choices, and saves them.

#ifndef VYRE_LIB_TOOLS_AUTOTUNE_H
#define VYRE_LIB_TOOLS_AUTOTUNE_H

#include "Session.h"

namespace vyre {

/// Prints a table to standard error, and gives the options that run the winner.
Expected<RunOptions> autotune(const RunOptions &Options, Session &Shared, Workspace &Work);

} // namespace vyre

#endif // VYRE_LIB_TOOLS_AUTOTUNE_H
