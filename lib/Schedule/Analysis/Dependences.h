// What one iteration of a loop needs from the others, and so how the loop may be split.

#ifndef VYRE_LIB_SCHEDULE_ANALYSIS_DEPENDENCES_H
#define VYRE_LIB_SCHEDULE_ANALYSIS_DEPENDENCES_H

#include "Normalize/OpenNest.h"
#include "Vectorize/SLPVectorizer.h"

namespace vyre {

enum class LoopKind : uint8_t {
  /// The iterations are independent.
  Parallel,
  /// They meet only in totals, which any grouping leaves the same or may change.
  Reduction,
  /// A reduction whose running totals are read.
  Scan,
  /// Anything else, and a float sum that keeps its order.
  Serial,
};

/// A variable that the loop changes only as in `v = v + e`.
struct Accumulator {
  const Variable *Total;
  Op Combine;
};

/// `if e > best { best = e; where = j; }`: the variables end as one iteration leaves them. Without
/// a key, it is the last iteration to assign them, or the first in a search.
struct ArgMinMax {
  /// All are assigned together. The key, if any, is the first.
  SmallVector<const Variable *, 2> Results;
  /// Min or Max, for the key.
  std::optional<Op> Combine;
  /// Which iteration wins a tie.
  bool PrefersFirst = false;
};

struct Dependences {
  Dependences() = default;
  /// `Levels` are the loops of a perfect nest, which count as one, and `Body` is one iteration.
  Dependences(ArrayRef<const ForStmt *> Levels, Block Body, OpenNest &Nest, IndexAnalysis &Known,
              bool FastMath, Builder &B);

  LoopKind Kind = LoopKind::Parallel;
  /// Under `@fast_math`.
  bool IsRelaxed = false;
  /// Why the loop is Serial, in words to follow "because".
  std::string Cause;
  /// A float whose order of rounding is all that makes it so, or null.
  const Variable *Ordered = nullptr;
  /// The total of a `reduce`, or null. It is the one accumulator.
  const Variable *Tree = nullptr;

  /// Whether a `reduce` stands inside. Only lowering the body as a whole keeps its tree.
  bool HoldsTree = false;

  /// The variables from outside that the loop assigns.
  SmallVector<const Variable *, 2> Carried;
  SmallVector<Accumulator, 2> Accumulators;
  SmallVector<ArgMinMax, 1> Selections;

  /// The buffers from outside that it writes: those in which each element belongs to one iteration,
  /// and those in which iterations may meet.
  BufferSet Private, Pinned;

  bool isSearch() const {
    return !Selections.empty() && !Selections[0].Combine && Selections[0].PrefersFirst;
  }
  /// Whether the threads that share the loop must meet in each step.
  bool meetsInEachStep() const { return Kind >= LoopKind::Scan || Tree || isSearch(); }

  void serialize(std::string Why) {
    if (std::exchange(Kind, LoopKind::Serial) != LoopKind::Serial ||
        std::exchange(Ordered, nullptr))
      Cause = std::move(Why);
  }
};

/// The two halves of the analysis.
void findRecurrences(Block Body, bool MayReorder, Dependences &Found);
void findMemoryDependences(ArrayRef<const ForStmt *> Levels, Block Body, OpenNest &Nest,
                           IndexAnalysis &Known, Builder &B, Dependences &Found);

/// Whether no load from a buffer can follow a store to it within one iteration.
bool loadsPrecedeStores(Block Body, const Buffer *Memory);

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_ANALYSIS_DEPENDENCES_H
