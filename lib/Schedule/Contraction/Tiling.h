// The tile that a mapping gives a contraction, in the terms of a matrix product. Legality, the cost
// model and lowering all read its geometry here.
//
//   axis x: threads 16, vector 4, unroll 2    128 columns, of which a thread has 8
//   axis y: threads 8, vector 4, unroll 2     64 rows, of which a thread has 8
//   axis p: vector 16, stage tiles            K-tiles of 16 iterations, one at a time

#ifndef VYRE_LIB_SCHEDULE_CONTRACTION_TILING_H
#define VYRE_LIB_SCHEDULE_CONTRACTION_TILING_H

#include "Contraction/MatrixProduct.h"
#include "Mapping.h"

namespace vyre {

struct SizeFacts;

/// The axis that has `stage tiles`, `matrices` or `fragments`.
std::optional<size_t> findTiledAxis(const Mapping &Plan);

/// Whether some axis has such a stage. Its schedule then sees the loops of a window, which the
/// others have written out.
bool keepsWindow(ArrayRef<AxisSchedule> Axes);

struct Tiling {
  /// The nest has a contraction that can be tiled so.
  Tiling(const LoopNest &Nest, const Mapping &Plan, const Target &Device);

  /// The two sides. The columns are the one that the mapping lists first.
  enum : unsigned { Columns, Rows };

  struct Operand {
    /// With matrices, the narrow factor.
    const Expr *Value;
    const Variable *Named;
    unsigned Side;
    /// Whether its runs lie along the loop rather than along its side.
    bool RunsAlongLoop;
  };

  /// The axes of each side, and of the batch, in the order of the mapping.
  std::array<SmallVector<size_t, 2>, 2> Axes;
  SmallVector<size_t, 2> Batch;
  /// Those of the first axis of each side, and of the loop.
  std::array<AxisSchedule, 2> Along;
  AxisSchedule Summed;
  SmallVector<Operand, 2> Operands;
  /// Unless the stage is `tiles`.
  std::optional<MatrixProduct> Matrices;
  /// The threads that each of the schedule's `threads` stands for: 1, or a subgroup.
  uint32_t Lanes = 1;

  uint32_t extent(unsigned Side) const { return Along[Side].span(); }
  /// The part of that which one thread, or one subgroup, computes.
  uint32_t share(unsigned Side) const { return Along[Side].Vector * Along[Side].Unroll; }
  /// The iterations of a K-tile, and the K-tiles that Shared memory holds.
  uint32_t depth() const { return Summed.Threads * Summed.Vector; }
  uint32_t buffers() const { return Summed.Unroll; }
  uint32_t threads() const { return Along[0].Threads * Along[1].Threads * Summed.Threads * Lanes; }

  /// The neighbouring elements that one thread carries from a buffer to Shared memory.
  uint32_t runLength() const;
  uint32_t runsOf(const Operand &Of) const { return extent(Of.Side) * depth() / runLength(); }
  /// The runs from one line of a matrix's K-tile to the next.
  uint32_t pitchOf(const Operand &Of) const;
  /// The elements by which each four lines of a register tile's K-tile start later.
  uint32_t skewOf(const Operand &Of) const;
  /// The runs that one K-tile takes in Shared memory, with its padding.
  uint32_t sharedRunsOf(const Operand &Of) const;
  /// The neighbouring matrices whose sums pass through Shared memory together, and the vectors from
  /// one of their rows to the next.
  uint32_t band() const;
  uint32_t bandPitch(uint32_t Band) const;
  uint32_t runsOfSums(uint32_t Band) const;
  /// The runs of all K-tiles. The sums of matrices pass through the same memory afterwards.
  uint64_t sharedRuns() const;
  uint64_t sharedBytes() const;
};

/// For a mapping that has a tiled axis.
std::optional<Illegality> findTileIllegality(const LoopNest &Nest, const Mapping &Plan,
                                             const Target &Device);

/// The kernels to launch for a legal tile with one group.
std::vector<const Kernel *> lowerTile(LoopNest &Nest, const Mapping &Plan, const SizeFacts &Facts,
                                      PassContext &Context);

/// The most that one of the temporaries of `stage fragments` may take, beside the program's own.
inline uint64_t roomForFragments(const Target &Device) {
  return std::min<uint64_t>(Device.MaxStorageBufferBytes, Device.MaxAllocationBytes) / 4;
}

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CONTRACTION_TILING_H
