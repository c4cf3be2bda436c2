// Carries out a collective among several ranks, piece by piece through host memory.
//
// To reduce, each rank takes one part of every rank's piece and combines those in the order of the
// ranks. So a sum of floats is the same on every run, whatever MPI and the network do.

#ifndef VYRE_LIB_RUNTIME_COLLECTIVES_H
#define VYRE_LIB_RUNTIME_COLLECTIVES_H

#include "vyre/IR/Intrinsics.h"
#include "vyre/Ranks/RankGroup.h"
#include "vyre/Runtime/Device.h"

namespace vyre {

struct Collective {
  Intrinsic Kind;
  Type Element;
  DeviceBuffer *Target;
  /// The target again, for one that works in place.
  DeviceBuffer *Source;
  Reduction How;
  uint32_t Root;
};

Error exchange(const Collective &Wanted, Device &On, RankGroup &Ranks);

} // namespace vyre

#endif // VYRE_LIB_RUNTIME_COLLECTIVES_H
