// Where the language lets devices differ in their floats, so that results cannot be compared.

#ifndef VYRE_FUZZ_EXACTNESS_H
#define VYRE_FUZZ_EXACTNESS_H

#include "vyre/IR/Builder.h"

namespace vyre::fuzz {

/// Whether the language fixes an operator's float result. A new row counts as inexact.
bool isExactOnFloats(Op Id);

/// What a watched kernel fails with.
inline constexpr StringRef LatitudeMessage = "devices may differ here";

/// A copy of a kernel without calls that fails where it meets a subnormal, the bits of a NaN, or
/// the lesser or greater of two opposite zeros.
const Kernel *watchForLatitude(const Kernel *K, Builder &B);

} // namespace vyre::fuzz

#endif // VYRE_FUZZ_EXACTNESS_H
