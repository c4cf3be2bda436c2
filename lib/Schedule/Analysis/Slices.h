// Cuts the body of a loop that has to run in order into what any thread can do for any iteration,
// and the core that one thread does for each in turn.
//   body:     s = s + a[i, j] * x[j]; y[i, j] = s;
//   producer: let term = a[i, j] * x[j];
//   core:     s = s + term; let result = s;
//   drain:    y[i, j] = result;

#ifndef VYRE_LIB_SCHEDULE_ANALYSIS_SLICES_H
#define VYRE_LIB_SCHEDULE_ANALYSIS_SLICES_H

#include "Analysis/Dependences.h"

namespace vyre {

struct Slices {
  Block Producer, Core, Drain;
  /// What the producer defines for the core, and the core for the drain.
  SmallVector<const Variable *, 2> Terms, Results;
  /// The variables from outside the loop that a slice reads, apart from those that it carries and
  /// those that the host knows.
  SmallVector<const Variable *, 4> ProducerInputs, CoreInputs;
  /// The buffers that the core reaches itself.
  BufferSet InCore;
  /// The iterations that a consumer runs as straight code.
  uint32_t Window = 0;
};

/// The types of the tiles: one for each term, and one for each result that cannot take the place of
/// a term. `OfResults`, if given, gets the tile of each result.
SmallVector<Type> tileTypesOf(const Slices &Parts, SmallVectorImpl<size_t> *OfResults = nullptr);

/// Gives nothing where no thread but the loop's own could do any of it. Unless `Drains`, the stores
/// stay in the core.
std::optional<Slices> sliceLoop(ArrayRef<const ForStmt *> Levels, Block Body,
                                const Dependences &Carries, bool Drains, Builder &B);

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_ANALYSIS_SLICES_H
