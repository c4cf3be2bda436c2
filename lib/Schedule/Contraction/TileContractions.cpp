// Gives each workgroup a tile of a matrix product, or of any loop like it. Slices of the operands
// pass through Shared memory, so that each load serves a whole row or column of the tile.
//   before: grid(n, m) {
//             var sum = 0.0;
//             for p in 0..k { sum = fma(a[row, p], b[p, col], sum); }
//   after:  workgroup(256) {
//             var sum = 0.0; ... one for each of 8 x 8 cells ...
//             for slice in 0..k / 8 {
//               ... fetch the next slice ...
//               @unroll for pass in 0..8 { ... 8 + 8 loads from Shared memory, 64 times `fma` ... }
//               ... store the next slice ...; barrier();
//             }

#include "PackedProduct.h"
#include "RegisterTile.h"

#include <algorithm>

namespace vyre {

/// Whether tiles of a size are enough to fill the device, and are not mostly empty.
static Formula fills(const Kernel &K, std::array<uint32_t, 2> Extents, uint32_t LeastTiles,
                     Builder &B) {
  Formula Tiles = K.Grid.size() == 3 ? Formula(B, K.Grid[2]) : Formula::of(B, 1);
  Formula All = Formula::truth(B, true);
  for (const unsigned Axis : {0, 1}) {
    Tiles = Tiles * Formula(B, K.Grid[Axis]).dividedRoundingUp(Extents[Axis]);
    All = All & (Formula(B, K.Grid[Axis]) >=
                 (Extents[Axis] > 64 ? Extents[Axis] / 2 : Extents[Axis] / 4));
  }
  return All & (Tiles >= LeastTiles);
}

/// Packing moves each factor once more, which only a long row of tiles makes up for.
static Formula repaysPacking(const Kernel &K, Contraction &Found, Builder &B) {
  constexpr uint32_t LeastExtent = 1024;
  constexpr uint32_t LeastPasses = 128;
  return (Formula(B, K.Grid[0]).atMost(K.Grid[1]) >= LeastExtent) & (Found.passes() >= LeastPasses);
}

namespace {

struct Tiling {
  StringRef Name;
  std::array<uint32_t, 2> Extents;
  /// What an invocation computes, or with matrices an eighth of what a subgroup does.
  std::array<uint32_t, 2> Cells;
  uint32_t Depth;
  uint32_t Buffers;
  /// For each four compute units.
  uint32_t LeastTiles;
  bool IsPacked = false;
};

} // namespace

/// `Product` is null for tiles in registers.
static void offerTiles(const Kernel *K, Contraction &Found, const MatrixProduct *Product,
                       Tiling Proposed, VariantList &Result, PassContext &Context) {
  const std::array Extents = {Context.choose(Choice::TileColumns, Proposed.Extents[0]),
                              Context.choose(Choice::TileRows, Proposed.Extents[1])};
  // At 64 lanes the side of a share would double, and each lane's part of it pass its registers.
  const uint32_t Scale = Product ? std::clamp(Context.Device.SubgroupSize / 4, 1U, 8U) : 1;
  const std::array Cells = {Context.choose(Choice::CellColumns, Proposed.Cells[0]) * Scale,
                            Context.choose(Choice::CellRows, Proposed.Cells[1]) * Scale};
  const uint32_t Depth = Context.choose(Choice::TileDepth, Proposed.Depth);
  const TileSize Size{Extents, Depth, Context.choose(Choice::TileBuffers, Proposed.Buffers)};
  const uint32_t LeastTiles = Context.Device.likelyComputeUnits() * Proposed.LeastTiles / 4;
  Builder &B = Context.B;
  const Formula Large = fills(*K, Extents, LeastTiles, B) &
                        (Proposed.IsPacked ? repaysPacking(*K, Found, B) : Formula::truth(B, true));
  const Formula Pays = invocationsToFill(Context) == 0 ? Formula::truth(B, true) : Large;
  const std::string What = compose(
      "tile-contractions: this loop runs in tiles of {} x {} x {}, with {} x {} for each {}",
      Extents[1], Extents[0], Depth, Cells[1], Cells[0],
      !Product            ? "invocation"
      : Proposed.IsPacked ? "subgroup, on cooperative matrices that are packed first"
                          : "subgroup, on cooperative matrices");
  SmallVector<unsigned, 3> VectorLengths = {VectorLanes, 1};
  if (Product)
    VectorLengths.insert(VectorLengths.begin(), 16 / Product->Shape.Operand.bytes());
  for (const unsigned Length : VectorLengths)
    Result.offer(
        compose("{}_by_{}", Proposed.Name, Length), Found.Loop->loc(), What,
        [&]() -> std::optional<Candidate> {
          if (!Product)
            return tileInRegisters(K, Found, Size, Cells, Length > 1, Context);
          const MatrixTiling OnMatrices = {*Product, Size, Cells, Length};
          if (!OnMatrices.divides(Found, Context.Device.SubgroupSize))
            return std::nullopt;
          return Proposed.IsPacked ? packProduct(K, Found, OnMatrices, Context)
                                   : MatrixTile(K, Found, OnMatrices, Context).run();
        },
        Pays);
}

Variants tileContractions(const Kernel *K, PassContext &Context) {
  VariantList Result(K, Context);
  if (K->Grid.size() < 2 || !summarize(K->Body).has(Effect::Loops) || findFixedMapping(*K) ||
      hasMuchLocalMemory(K->Body))
    return Result.finish();
  Contraction Found(*K, Context.B);
  if (!Found.Loop)
    return Result.finish();
  if (const Obstacle Against = Found.Against ? Found.Against : findSlowWorkgroups(Context)) {
    Context.Diags.remark(Found.Loop->loc(), "tile-contractions: this loop is not tiled, because {}",
                         *Against);
    return Result.finish();
  }

  const auto Product = findMatrixProduct(*K, Found, Context.Device);
  if (const auto *OnMatrices = std::get_if<MatrixProduct>(&Product)) {
    const uint32_t Depth = 64 / OnMatrices->Shape.Operand.bytes();
    if (Context.choose(Choice::PackFactors, 1) != 0)
      offerTiles(K, Found, OnMatrices,
                 {"packed",
                  {128, 128},
                  {8, 8},
                  StepsInPackedSlice * OnMatrices->Shape.K,
                  1,
                  4,
                  /*IsPacked=*/true},
                 Result, Context);
    offerTiles(K, Found, OnMatrices, {"large_matrices", {128, 128}, {8, 8}, Depth, 1, 4}, Result,
               Context);
    offerTiles(K, Found, OnMatrices, {"small_matrices", {64, 64}, {4, 4}, Depth * 2, 1, 0}, Result,
               Context);
    if (!Result.isEmpty())
      return Result.finish();
  }
  const auto *Reason = std::get_if<std::string>(&Product);
  Context.Diags.remark(Found.Loop->loc(),
                       "tile-contractions: this loop uses no cooperative matrices, because {}",
                       Reason ? *Reason : "no tile of them fits the target");

  uint32_t CellBytes = 0;
  for (const Variable *Named : Found.Carried)
    CellBytes += Named->Ty.bytes();

  // The cells of an invocation have to stay in its registers.
  if (CellBytes <= 4)
    offerTiles(K, Found, nullptr, {"large", {128, 64}, {8, 8}, 16, 1, 8}, Result, Context);
  offerTiles(K, Found, nullptr, {"small", {64, 64}, {4, 8}, 16, 1, 1}, Result, Context);
  return Result.finish();
}

} // namespace vyre
