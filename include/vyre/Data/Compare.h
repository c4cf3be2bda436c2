// Compares a result with the data that was expected of it.

#ifndef VYRE_DATA_COMPARE_H
#define VYRE_DATA_COMPARE_H

#include "vyre/Data/Array.h"

#include <optional>
#include <string>

namespace vyre {

/// A finite float passes within `Ulp` units in the last place, or within Atol + Rtol * |expected|.
/// NaN equals NaN. Infinities, integers and bools must be equal.
struct Tolerance {
  uint64_t Ulp = 4;
  double Atol = 0;
  double Rtol = 0;
};

/// Nothing where two arrays of one element type match. Otherwise a report of several lines, with no
/// final newline: the count of differences, the first few and the worst, or the two shapes.
/// `Wanted` may be flat if it has the right length.
std::optional<std::string> compareArrays(const Array &Actual, const Array &Wanted,
                                         const Tolerance &Allowed = {});

} // namespace vyre

#endif // VYRE_DATA_COMPARE_H
