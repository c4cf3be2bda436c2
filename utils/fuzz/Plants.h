// Wrong passes, which show that the fuzzer catches a fault.

#ifndef VYRE_FUZZ_PLANTS_H
#define VYRE_FUZZ_PLANTS_H

#include "vyre/Compiler/Pipeline.h"

namespace vyre::fuzz {

/// Subtracts where it should add an `i32`.
extern const Pass WrongSum;

/// These follow apply-schedules, and spoil only what it has made.
extern const Pass MissingBarrier, ShortTail, WrongIdentity;

} // namespace vyre::fuzz

#endif // VYRE_FUZZ_PLANTS_H
