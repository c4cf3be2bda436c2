// Makes a failing sample small.

#ifndef VYRE_FUZZ_SHRINK_H
#define VYRE_FUZZ_SHRINK_H

#include "Sample.h"

namespace vyre::fuzz {

/// Drops statements and parameters and simplifies expressions for as long as `StillFails`, which
/// must also refuse a program that does not verify.
Sample shrink(const Sample &Original, Context &Ctx, function_ref<bool(const Sample &)> StillFails);

} // namespace vyre::fuzz

#endif // VYRE_FUZZ_SHRINK_H
