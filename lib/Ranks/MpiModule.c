// The only file that sees MPI. It moves bytes, and gives them no meaning.

#include "MpiModule.h"

#include <mpi.h>

#include <stddef.h>

static MPI_Request Pending;

static int start(int *Rank, int *Count, int *RankOnHost) {
  int Provided = 0;
  const int Code = MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &Provided);
  if (Code != MPI_SUCCESS)
    return Code;
  // Until its handler is replaced, MPI itself ends the job at an error.
  MPI_Comm_rank(MPI_COMM_WORLD, Rank);
  MPI_Comm_size(MPI_COMM_WORLD, Count);
  MPI_Comm Host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, *Rank, MPI_INFO_NULL, &Host);
  MPI_Comm_rank(Host, RankOnHost);
  MPI_Comm_free(&Host);
  return MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
}

static void abortAll(int ExitCode) { MPI_Abort(MPI_COMM_WORLD, ExitCode); }

static const char *describe(int Code) {
  static char Text[MPI_MAX_ERROR_STRING];
  int Length = 0;
  MPI_Error_string(Code, Text, &Length);
  return Text;
}

static int allGather(const void *Mine, void *All, int Bytes) {
  return MPI_Allgather(Mine, Bytes, MPI_BYTE, All, Bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static int allToAll(const void *Sent, void *Received, int Bytes) {
  return MPI_Alltoall(Sent, Bytes, MPI_BYTE, Received, Bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static int broadcast(void *Data, int Bytes, int Root) {
  return MPI_Bcast(Data, Bytes, MPI_BYTE, Root, MPI_COMM_WORLD);
}

static int startAllGather(const void *Mine, void *All, int Bytes) {
  return MPI_Iallgather(Mine, Bytes, MPI_BYTE, All, Bytes, MPI_BYTE, MPI_COMM_WORLD, &Pending);
}

static int pollPending(int *IsComplete) {
  return MPI_Test(&Pending, IsComplete, MPI_STATUS_IGNORE);
}

const struct MpiFunctions VyreMpiFunctions = {
    .Start = start,
    .Finish = MPI_Finalize,
    .Abort = abortAll,
    .Describe = describe,
    .AllGather = allGather,
    .AllToAll = allToAll,
    .Broadcast = broadcast,
    .StartAllGather = startAllGather,
    .Poll = pollPending,
};
