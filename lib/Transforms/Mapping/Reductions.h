// Finds out whether the passes of a loop depend on each other only through reductions.

#ifndef VYRE_LIB_TRANSFORMS_MAPPING_REDUCTIONS_H
#define VYRE_LIB_TRANSFORMS_MAPPING_REDUCTIONS_H

#include "Utils/OpenKernel.h"

namespace vyre {

/// A variable that the loop changes only as in `v = v + e`.
struct Accumulator {
  const Variable *Total;
  Op Combine;
};

/// `if e > best { best = e; where = j; }`: the variables end as one pass leaves them.
struct Selection {
  const IfStmt *Site;
  const Variable *Best;
  /// Min or Max.
  Op Combine;
  /// Which pass wins a tie.
  bool PrefersFirst;
};

struct LoopReductions {
  /// Floats may be regrouped only under `FastMath`.
  LoopReductions(const ForStmt *Loop, bool FastMath);

  Obstacle Against;
  SmallVector<Accumulator, 2> Accumulators;
  SmallVector<Selection, 1> Selections;
};

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_MAPPING_REDUCTIONS_H
