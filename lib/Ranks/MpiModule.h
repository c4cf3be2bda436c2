// What the tools need of MPI. The module `vyre-mpi.so` provides it as `VyreMpiFunctions`, so that
// they never link MPI.

#ifndef VYRE_LIB_RANKS_MPIMODULE_H
#define VYRE_LIB_RANKS_MPIMODULE_H

/// Each function that returns a number gives 0, or a code for Describe().
struct MpiFunctions {
  int (*Start)(int *Rank, int *Count, int *RankOnHost);
  int (*Finish)(void); // NOLINT(modernize-redundant-void-arg): C reads this too.
  void (*Abort)(int ExitCode);
  const char *(*Describe)(int Code);

  /// `Bytes` is the size of one rank's part.
  int (*AllGather)(const void *Mine, void *All, int Bytes);
  int (*AllToAll)(const void *Sent, void *Received, int Bytes);
  int (*Broadcast)(void *Data, int Bytes, int Root);
  /// An AllGather that does not wait. One is under way at a time.
  int (*StartAllGather)(const void *Mine, void *All, int Bytes);
  int (*Poll)(int *IsComplete);
};

#endif // VYRE_LIB_RANKS_MPIMODULE_H
