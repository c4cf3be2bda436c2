// Holds a program against the limits on its size, before anything walks or expands it.

#ifndef VYRE_ANALYSIS_LIMITS_H
#define VYRE_ANALYSIS_LIMITS_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"
#include "vyre/Support/Limits.h"

namespace vyre {

/// Reports the first limit that the program passes, or a pipeline that calls itself, and returns
/// whether there was neither. Its own time does not grow with what the calls expand to.
bool checkLimits(const Module &M, Diagnostics &Diags);

/// For a reader that meets a limit on its way.
void reportTooDeep(Location Loc, Diagnostics &Diags);
void reportTooLarge(Location Loc, Diagnostics &Diags);

} // namespace vyre

#endif // VYRE_ANALYSIS_LIMITS_H
