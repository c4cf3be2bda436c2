// What atomics that release and acquire put in order.
//
// A release hands over all that its invocation has done, has acquired, or has seen through a
// barrier. The releases form a graph, which is searched only when two accesses would otherwise be a
// race.

#ifndef VYRE_LIB_INTERPRETER_HANDOFFS_H
#define VYRE_LIB_INTERPRETER_HANDOFFS_H

#include "Event.h"
#include "Memory.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <vector>

namespace vyre::interp {

class Handoffs {
public:
  /// `Width` is the number of members of a batch.
  explicit Handoffs(uint32_t Width) : Width(Width), Acquired(Width) {}

  void startBatch();
  /// The members of the batch share what they have acquired.
  void passBarrier();
  /// Takes note of one invocation's atomic. `Writes` is false for a load and a failed exchange.
  void observe(const AtomicExpr *E, const Memory &Target, Cell Position, const Event &Now,
               bool Writes);

  /// Whether the invocation of `Now`, which is in the running batch, has acquired `Earlier`.
  bool areOrdered(const Event &Earlier, const Event &Now);

private:
  /// An index into `Vertices`. The first of them stands for nothing.
  using Id = uint32_t;

  /// A release or, without a site, only the union of its parents.
  struct Vertex {
    Event Release;
    std::array<Id, 2> Parents;
  };

  /// A search that goes on where it stopped, as long as the questions are about one root.
  struct Search {
    /// Begins with the root.
    std::vector<Id> Reached;
    size_t Next = 0;
    llvm::DenseSet<Id> Seen;
    /// The first epoch of each invocation, and the first interval of each batch, not handed over.
    llvm::DenseMap<uint64_t, uint32_t> Epochs, Intervals;
  };

  Id add(const Vertex &New);
  Id join(Id Left, Id Right);
  void visitNext();

  uint32_t Width;
  std::vector<Vertex> Vertices = {{}};
  /// By member.
  std::vector<Id> Acquired;
  /// What an acquire of each element receives.
  llvm::DenseMap<std::pair<const Memory *, Cell>, Id> InGlobal, InShared;
  Search Last;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_HANDOFFS_H
