// Tiles a sum of products with cooperative matrices, which run on tensor cores.

#ifndef VYRE_LIB_SCHEDULE_CONTRACTION_MATRIXTILE_H
#define VYRE_LIB_SCHEDULE_CONTRACTION_MATRIXTILE_H

#include "ContractionTile.h"
#include "MatrixProduct.h"

namespace vyre {

struct MatrixTiling {
  const MatrixProduct &Product;
  TileSize Size;
  /// The part of the tile that one subgroup computes.
  std::array<uint32_t, 2> Share;
  /// The elements that are fetched as one: 1, 4, or what fills 16 bytes.
  unsigned VectorLength;

  /// Whether each matrix starts on a vector, and its elements share out evenly.
  bool divides(const Contraction &Found, uint32_t Subgroup) const;
};

/// The factors pass through Shared memory, where they lie as they do in their buffers.
class MatrixTile : public ContractionTile {
public:
  MatrixTile(const Kernel *K, Contraction &Found, const MatrixTiling &Tiling, PassContext &Context);

protected:
  /// For each axis of the grid, the matrices of one step of the loop.
  using Factors = std::array<SmallVector<const Buffer *>, 2>;

  uint32_t matrixExtent(unsigned Axis) const { return Axis == 0 ? Shape.N : Shape.M; }
  uint32_t matricesAlong(unsigned Axis) const { return Share[Axis] / matrixExtent(Axis); }

  void appendSharedSlices();
  void appendSums();
  const Buffer *appendFactor(size_t Operand);
  /// Appends a factor that is loaded from a place in Shared memory.
  const Buffer *appendFactor(size_t Operand, Formula Vector);
  void appendProducts(const Factors &Both);
  Formula vectorAt(size_t Operand, Formula Half, Formula Own, Formula Pass) const;

  void appendResults(uint32_t InBand);

  MatrixShape Shape;
  std::array<uint32_t, 2> Share;
  uint32_t Subgroup;
  /// Of the subgroup's share, in the tile.
  std::array<const Expr *, 2> Corner = {};

private:
  uint32_t pitchOf(size_t Operand) const;
  uint32_t vectorsOf(size_t Operand) const;
  const Buffer *appendMatrix(StringRef Name, Type Element, uint32_t Rows, uint32_t Columns);
  ExprList pack(ArrayRef<const Expr *> Values);
  bool appendVector(Run &Next, unsigned Lane);

  void appendStart() override;
  uint32_t runLength(size_t) const override { return PerRun; }
  void appendRun(Run &Next) override;
  void appendCommit(const Run &Fetched, Formula Half) override;
  void appendSlice(Formula Slice, Formula Half, const Expr *Passes) override;
  void appendEnd() override { appendResults(/*InBand=*/1); }

  const MatrixProduct &Product;
  unsigned VectorLength;
  uint32_t PerRun;
  std::array<const Buffer *, 2> Slices = {};
  SmallVector<const Buffer *> Sums;
};

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CONTRACTION_MATRIXTILE_H
