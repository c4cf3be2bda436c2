// The processes that a launcher such as `mpirun` has started together. See docs/ranks.md.

#ifndef VYRE_RANKS_RANKGROUP_H
#define VYRE_RANKS_RANKGROUP_H

#include "vyre/IR/Evaluate.h"
#include "vyre/Support/Deadline.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

struct MpiFunctions;

namespace vyre {

/// Only the thread that joined may use it. All ranks make the same calls in the same order.
class RankGroup {
public:
  /// Null where no launcher started this process, and then nothing of MPI is loaded.
  static Expected<std::unique_ptr<RankGroup>> join();

  explicit RankGroup(const MpiFunctions &Mpi) : Mpi(Mpi) {}

  RankPlace place() const { return Place; }
  /// Counts the ranks of this host from 0.
  uint32_t rankOnHost() const { return RankOnHost; }

  /// Waits for all ranks, and fails unless they have come to do the same. `Purpose` continues the
  /// sentence "rank 0 ...". After a meeting, the exchanges below cannot wait for an absent rank.
  Error meet(StringRef Purpose, const Deadline &FinishBy);

  /// A part has less than 2 GiB. `All` and `Received` get one from each rank, in the ranks' order.
  Error allGather(ArrayRef<std::byte> Mine, MutableArrayRef<std::byte> All);
  /// Sends part N to rank N.
  Error allToAll(ArrayRef<std::byte> Sent, MutableArrayRef<std::byte> Received);
  Error broadcast(MutableArrayRef<std::byte> Data, uint32_t Root);

  /// The last meeting, after which no rank waits for another's work.
  Error part(const Deadline &FinishBy);
  /// Comes before the process exits. A failure before part() ends all ranks, and does not return.
  void leave(ExitCode Outcome) const;

private:
  Error check(int Code) const;

  const MpiFunctions &Mpi;
  RankPlace Place;
  uint32_t RankOnHost = 0;
  bool HasParted = false;
  /// A meeting that is given up still points into these.
  std::vector<char> OwnPurpose, Purposes;
};

} // namespace vyre

#endif // VYRE_RANKS_RANKGROUP_H
