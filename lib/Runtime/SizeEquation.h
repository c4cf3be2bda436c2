// Solves "the product of these extents is that number" for one unknown size.

#ifndef VYRE_LIB_RUNTIME_SIZEEQUATION_H
#define VYRE_LIB_RUNTIME_SIZEEQUATION_H

#include "vyre/Runtime/HostValues.h"

#include <cstdint>

namespace vyre {

struct SizeEquation {
  ArrayRef<const Expr *> Extents;
  uint64_t Product;
};

struct SizeSolution {
  enum class Kind : uint8_t {
    Unique,
    /// No value fits.
    Impossible,
    /// Several values fit, or the extents do not plainly grow with the size.
    Open,
  };

  Kind Found;
  uint32_t Size = 0;
};

/// `Known` has all that the extents mention, but for `Unknown`.
SizeSolution solve(const SizeEquation &Equation, const Variable *Unknown, const HostValues &Known);

} // namespace vyre

#endif // VYRE_LIB_RUNTIME_SIZEEQUATION_H
