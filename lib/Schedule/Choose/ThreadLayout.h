// Coalescing analysis: where the threads of a mapping stand in each access, and so which sectors
// and lines of memory a subgroup touches, and which of a thread's elements move as one vector.

#ifndef VYRE_LIB_SCHEDULE_CHOOSE_THREADLAYOUT_H
#define VYRE_LIB_SCHEDULE_CHOOSE_THREADLAYOUT_H

#include "Choose/Profile.h"
#include "Mapping.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numeric>

namespace vyre {

/// The bytes that some accesses reach, as runs of contiguous memory.
class MemoryFootprint {
public:
  explicit MemoryFootprint(double ElementBytes) : Element(ElementBytes) {}

  /// `Count` places, `Stride` elements apart.
  MemoryFootprint &add(double Count, double Stride) {
    if (Count > 1 && Stride != 0)
      Dimensions.emplace_back(std::abs(Stride) * Element, Count);
    return *this;
  }

  /// The runs and the bytes of each, where gaps below `Granule` count as part of a run.
  std::pair<double, double> runs(double Granule) {
    llvm::sort(Dimensions);
    double Count = 1, Run = Element;
    for (const auto &[Stride, Places] : Dimensions) {
      if (Count == 1 && Stride <= std::max(Run, Granule))
        Run += (Places - 1) * Stride;
      else
        Count *= Places;
    }
    return {Count, Run};
  }

  double touches(double Granule) {
    const auto [Count, Run] = runs(Granule);
    return Count * std::ceil(Run / Granule);
  }

  /// The banks of Shared memory that the nearest places lie in.
  double banks() const {
    if (Dimensions.empty())
      return 1;
    const auto [Stride, Places] = *llvm::min_element(Dimensions);
    return std::min(Places, 32.0 / std::gcd(int64_t{32}, static_cast<int64_t>(Stride / 4)));
  }

private:
  double Element;
  SmallVector<std::pair<double, double>, 12> Dimensions;
};

/// Accesses that move alike and lie constant offsets apart, as those of a stencil do.
struct AccessStream {
  const AccessProfile *First;
  SmallVector<int64_t> Offsets;
  /// What it touches over the whole launch.
  double Bytes;
  /// Whether an earlier loop has walked the same memory, and whether a later one does.
  bool Rereads = false, IsReread = false;
  /// The accesses after the first.
  SmallVector<const AccessProfile *> Others = {};
};

std::vector<AccessStream> findStreams(const Profile &Sample);

/// The iterations of an axis. Those of a perfect nest count together.
double iterationsOf(const LoopNest &Nest, const Profile &Sample, size_t Axis);
/// Whether one step of a mapping covers the loops of an axis, so that they can share their loads.
bool isHeld(const LoopNest &Nest, const Profile &Sample, const Mapping &Plan, size_t Axis);

/// The cost model derives its estimator from it.
class ThreadLayout {
public:
  ThreadLayout(LoopNest &Nest, const Profile &Sample, ArrayRef<AccessStream> Streams,
               const Mapping &Plan, const Target &Device);

  bool movesVectors(const AccessStream &Each) const;
  /// Whether heads of single elements align the vectors of a store, as in Lower/RegisterTiles.cpp.
  bool hasHeads(const AccessStream &Each) const;

protected:
  struct Split {
    double Extent;
    const AxisSchedule *How;
    bool IsHeld = false;
  };

  bool isPacked(size_t Axis) const { return Splits[Axis].How->Stage == Staging::Packed; }
  /// The threads that an axis of the grid has.
  double placesAlong(size_t Axis) const;
  /// How often a thread runs the body of a loop, and the copies that it runs each time.
  std::pair<double, double> runsOf(const Loop *Within) const;
  double rowsInWarp() const;
  bool isTransposed(const AccessProfile &Use) const;
  /// Adds the places of some neighbouring threads.
  void addThreads(MemoryFootprint &Reached, const AccessProfile &Use, double Threads) const;
  /// Calls `Visit` with the count and the stride of each dimension of a thread's register tile.
  void forEachCopyDimension(const AccessProfile &Use,
                            function_ref<void(uint32_t, double)> Visit) const;
  /// The rows of memory that a stream reaches, for each that one of its accesses does.
  double haloOf(const AccessStream &Each) const;
  /// The instructions that one step takes for a stream, and the elements that each moves.
  std::pair<double, double> countAccesses(const AccessStream &Each) const;
  /// Whether the rows of an access start inside sectors.
  bool splitsSectors(const AccessProfile &Use) const;
  bool isKept(const AccessStream &Each) const;

  LoopNest &Nest;
  const Profile &Sample;
  ArrayRef<AccessStream> Streams;
  const Mapping &Plan;
  size_t First;
  double Team, Size;
  SmallVector<Split, 6> Splits;
  /// Whether a thread's elements have the same remainder by a vector wherever it is.
  bool isAligned(const AccessProfile &Use) const;

private:
  bool peels(size_t Axis) const;
  /// The distinct elements of a thread's tile in one step, and how often far copies repeat them.
  std::pair<SmallVector<int64_t, 64>, double>
  listPlaces(const AccessProfile &Use, ArrayRef<int64_t> Offsets, bool IsStencil) const;

  const AxisSchedule Unsplit;
};

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CHOOSE_THREADLAYOUT_H
