// Reads off an access how far an id must run to walk through its buffer.
//
//   x[i] on f32[n]: n      x[i - 1]: n + 1      a[i * n + j] on f32[m, n]: m for i, and n for j

#ifndef VYRE_LIB_ANALYSIS_LINT_WALKS_H
#define VYRE_LIB_ANALYSIS_LINT_WALKS_H

#include "Footprint.h"

namespace vyre::linting {

struct Walk {
  /// A host value.
  Polynomial Count;
  /// Which index walks.
  size_t Index = 0;
  /// Set where that index is the global id plus this constant.
  std::optional<Int128> Offset = std::nullopt;
  /// The ids from Count on are out of bounds, so they store nothing.
  bool IsBounded = false;
  /// The length of the buffer is at least Count.
  bool IsWithinLength = true;
};

std::optional<Walk> walkOf(const Touch &Access, unsigned Axis, const Kernel &K, Footprint &Found);

} // namespace vyre::linting

#endif // VYRE_LIB_ANALYSIS_LINT_WALKS_H
