// Holds what a compiled module needs against what a device has.

#ifndef VYRE_PLAN_REQUIREMENTS_H
#define VYRE_PLAN_REQUIREMENTS_H

#include "vyre/Plan/Abi.h"
#include "vyre/Plan/Target.h"

namespace vyre {

/// Fails with cannotRun() at the first feature or limit that falls short. This covers all that does
/// not depend on the data. The portable target grants everything.
Error checkRequirements(const Abi &Interface, const Target &Device);

} // namespace vyre

#endif // VYRE_PLAN_REQUIREMENTS_H
