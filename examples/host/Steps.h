// Takes the steps of an ABI. Every buffer stays on the host between launches, which is the simplest
// way and not the fastest.

#ifndef VYRE_EXAMPLES_HOST_STEPS_H
#define VYRE_EXAMPLES_HOST_STEPS_H

#include "Expressions.h"
#include "Gpu.h"

/// `Known` has every size and parameter, and afterwards the results.
void takeSteps(const Json &Abi, Gpu &Device, Values &Known);

#endif // VYRE_EXAMPLES_HOST_STEPS_H
