// What both ways of tiling a contraction share: a workgroup's tile of the grid, the fetching of
// each slice of the operands while the slice before it is used, and the code after the loop.

#ifndef VYRE_LIB_SCHEDULE_CONTRACTION_CONTRACTIONTILE_H
#define VYRE_LIB_SCHEDULE_CONTRACTION_CONTRACTIONTILE_H

#include "Contraction.h"
#include "Utils/VariantList.h"
#include "Vectorize/SLPVectorizer.h"

namespace vyre {

struct TileSize {
  /// Along x and y.
  std::array<uint32_t, 2> Extents;
  /// The passes of the loop in one slice.
  uint32_t Depth;
  /// The slices that Shared memory holds: 1, or 2 to save a barrier.
  uint32_t Buffers;
  uint32_t Invocations = 0;
};

class ContractionTile {
public:
  virtual ~ContractionTile() = default;

  /// Nothing where the tile does not fit the target, or where `IsWide` gives no vectors.
  std::optional<Candidate> run();

protected:
  ContractionTile(const Kernel *K, Contraction &Found, TileSize Size, bool IsWide,
                  PassContext &Context);

  /// Neighbours in an operand's memory, which one invocation carries to Shared memory.
  struct Run {
    size_t Operand;
    Formula Slice;
    /// The place of the first in the slice.
    Formula Own, Pass;
    Formula Exists;
    SmallVector<const Variable *, 8> Values;
  };

  /// Appends the declarations of Shared memory and of the sums, and finds `Thread`.
  virtual void appendStart() = 0;
  virtual uint32_t runLength(size_t Operand) const = 0;
  /// Appends what fetches a run into variables that hold() gives.
  virtual void appendRun(Run &Next) = 0;
  /// `Half` says which of the buffers.
  virtual void appendCommit(const Run &Fetched, Formula Half) = 0;
  /// `Passes` is null for a whole slice.
  virtual void appendSlice(Formula Slice, Formula Half, const Expr *Passes) = 0;
  virtual void appendEnd() = 0;
  /// Appends the loop.
  virtual void appendSlices();

  SmallVector<Run, 4> appendFetch(Formula Slice);
  /// Appends what commits the runs, and a barrier.
  void appendCommits(ArrayRef<Run> Runs, Formula Half);

  /// Appends what computes part of an operand for one element of a run.
  const Expr *appendElement(const Run &Within, unsigned Lane, const Expr *Part);
  Formula passOf(const Run &Within, unsigned Lane) const;
  /// Adds a variable to a run. It is zero until it is assigned.
  const Variable *hold(Run &Within, Type T);

  /// The ids at a place in the tile.
  ExprList idsAt(Formula X, Formula Y);
  /// What follows the loop for four neighbours along x. `Restore` gives a carried variable's value
  /// from that before the loop.
  Lane finishPack(
      Formula X, Formula Y,
      function_ref<const Expr *(unsigned Lane, size_t Carried, const Expr *Initial)> Restore);
  void appendPacks(MutableArrayRef<Lane> Packs) { Vectorizer.append(Packs); }

  const Kernel *K;
  Contraction &Found;
  TileSize Size;
  PassContext &Context;
  Builder &B;
  KernelEditor Editor;
  /// The place of the workgroup's tile, along x and y.
  std::array<const Expr *, 2> Tile = {B.builtin(Builtin::GroupId, 0),
                                      B.builtin(Builtin::GroupId, 1)};
  const Expr *Thread = nullptr;
  /// Of the whole loop.
  const Expr *AllPasses = nullptr;

  /// Whether appendSlice() needs to be told of a last slice that is not whole.
  bool StopsAtLastPass = true;

  bool IsWide;
  Alignment Needs;
  Forms Known;
  SLPVectorizer Vectorizer = {Known, Editor, Needs,
                              IsWide ? SLPVectorizer::AlignmentStrategy::Require
                                     : SLPVectorizer::AlignmentStrategy::None,
                              B};
};

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CONTRACTION_CONTRACTIONTILE_H
