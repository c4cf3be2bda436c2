// The threads of a team stand for one invocation. They all run its code outside the shared loops,
// and so have the same values; only their leader writes memory there. This finds where they must
// wait for each other.

#ifndef VYRE_LIB_SCHEDULE_ANALYSIS_TEAMCODE_H
#define VYRE_LIB_SCHEDULE_ANALYSIS_TEAMCODE_H

#include "Mapping.h"

namespace vyre {

/// Whether a statement writes a result or traps, and so must not run twice.
bool writesResults(const Stmt *S);

/// Whether a statement leaves nothing behind but what it writes to memory, so that one thread or
/// one launch can run it for all.
bool isPlainEffect(const Stmt *S);

class TeamCode {
public:
  TeamCode(LoopNest &Nest, const Mapping &Plan);

  /// Whether a statement is a shared loop, or holds one.
  bool isShared(const Stmt *S) const { return Shared.contains(S); }
  /// Whether it holds a barrier or a shuffle, so that all threads have to run it together.
  bool synchronizes(const Stmt *S) const { return Synchronizing.contains(S); }
  bool isForLeader(const Stmt *S) const;
  bool needsBarrierBefore(const Stmt *S) const { return Barriers.contains(S); }

  /// The statements of the kernel up to the last shared one. The leader alone runs the rest.
  Block Together;
  std::optional<Illegality> Against;

private:
  struct Use {
    const Stmt *Site;
    MemoryAccess Access;
    /// The shared loop that makes it, or null.
    const Loop *Within;
    bool IsByLeader;
    /// The innermost loop around the site, or null.
    const Loop *Around;
  };

  bool findShared(Block Body);
  void collect(Block Body, const Loop *Around);
  void addUses(const Stmt *Site, Block Code, const Loop *Within, bool IsByLeader,
               const Loop *Around);
  bool staysWithOneThread(const Buffer *Memory, ArrayRef<Use> Uses);
  bool findSynchronizing(Block Body);

  LoopNest &Nest;
  const Mapping &Plan;
  llvm::DenseSet<const Stmt *> Shared, Synchronizing, Barriers;
  llvm::DenseMap<const Buffer *, SmallVector<Use>> UsesOf;
};

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_ANALYSIS_TEAMCODE_H
