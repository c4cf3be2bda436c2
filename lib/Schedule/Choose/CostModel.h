// Estimates the time of a mapping without generating its code. A launch takes about the largest of
// its times in DRAM, in the second-level cache, in the load/store units, in instruction issue and
// in waiting, where waiting is the latency of one thread times the waves of workgroups.

#ifndef VYRE_LIB_SCHEDULE_CHOOSE_COSTMODEL_H
#define VYRE_LIB_SCHEDULE_CHOOSE_COSTMODEL_H

#include "Choose/ThreadLayout.h"

namespace vyre {

/// In microseconds.
struct Cost {
  double Dram = 0, Cache = 0, LoadStore = 0, Issue = 0, Latency = 0, Launches = 0;
  /// The further time in which no unit works, as a fraction.
  double Stalls = 0;
  /// The threads that the mapping starts.
  double Threads = 0;
  /// The access that wastes the most of the load/store units' time, and the lines of memory that a
  /// subgroup touches in it for each one that it needs.
  std::optional<MemoryAccess> Scattered = std::nullopt;
  double Waste = 1;

  double total() const;
};

class CostModel {
public:
  CostModel(LoopNest &Nest, const Profile &Sample, const Target &Device);

  Cost estimate(const Mapping &Plan) const;

  double iterationsOf(size_t Axis) const { return vyre::iterationsOf(Nest, Sample, Axis); }
  bool isHeld(const Mapping &Plan, size_t Axis) const {
    return vyre::isHeld(Nest, Sample, Plan, Axis);
  }

  /// Whether some load is made at several offsets, as in a stencil.
  bool hasHalo() const;
  /// The accesses that a mapping moves as vectors without peeling.
  SmallVector<const AccessProfile *> vectorAccesses(const Mapping &Plan) const;
  /// Those that it aligns by peeling the start of each row.
  SmallVector<const AccessProfile *> storesWithHeads(const Mapping &Plan) const;

private:
  class Estimator;

  LoopNest &Nest;
  const Profile &Sample;
  const Target &Device;
  std::vector<AccessStream> Streams;
};

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CHOOSE_COSTMODEL_H
