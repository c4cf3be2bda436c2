// Brings a device to the speed at which it works under load, before a benchmark.

#ifndef VYRE_LIB_RUNTIME_WARMUP_H
#define VYRE_LIB_RUNTIME_WARMUP_H

#include "vyre/Runtime/Device.h"

namespace vyre {

/// `TimeRun` runs the work once, and gives its milliseconds.
Error warmUp(Device &On, function_ref<Expected<double>()> TimeRun);

} // namespace vyre

#endif // VYRE_LIB_RUNTIME_WARMUP_H
