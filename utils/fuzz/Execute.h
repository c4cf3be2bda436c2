// Runs a program in the interpreter or on a device, and compares what comes back.

#ifndef VYRE_FUZZ_EXECUTE_H
#define VYRE_FUZZ_EXECUTE_H

#include "vyre/Runtime/Arguments.h"
#include "vyre/Runtime/Device.h"
#include "vyre/Schedule/Schedule.h"

#include <map>
#include <string>

namespace vyre::fuzz {

/// Every `out` and `inout` buffer.
using Outputs = std::map<std::string, Array>;

Expected<Outputs> execute(Device &On, const Abi &Interface, ArrayRef<uint32_t> Spirv,
                          ArrayRef<NamedSource> Inputs);

/// A race fails the run, and so does any other error that the interpreter finds.
Expected<Outputs> executeInInterpreter(const Module &M, ArrayRef<NamedSource> Inputs,
                                       uint32_t SubgroupSize, Context &Ctx);

/// What a run tells the scheduler.
Expected<SizeSample> sizesOfRun(const Module &M, ArrayRef<NamedSource> Inputs, Context &Ctx);

/// Fails at the first element whose bits differ, unless both are NaN. The result named
/// `Unordered` is sorted first.
Error compareExactly(const Outputs &Actual, const Outputs &Wanted, StringRef Unordered,
                     bool ZeroHasSign);

} // namespace vyre::fuzz

#endif // VYRE_FUZZ_EXECUTE_H
