// A packed factor is an array of shares, in the order [batch, panel, step, matrix, lane]. A panel
// is the rows or columns that one subgroup computes. Zeros fill it up to whole K-tiles.

#include "PackedProduct.h"

#include "MatrixTile.h"

#include "vyre/Analysis/Matrices.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

/// What the two kernels have in common.
class PackedTile : public MatrixTile {
public:
  using MatrixTile::MatrixTile;

  /// For each side.
  std::array<const Buffer *, 2> Packed = {};

protected:
  /// For the host.
  ExprHandle kTiles() const {
    return ExprHandle(B, Found.iterations()).dividedRoundingUp(Tile.depth());
  }
  uint32_t stepsInKTile() const { return Tile.depth() / Shape.K; }
  uint32_t sharesInStep(unsigned Side) const { return matricesAlong(Side) * Tile.Lanes; }

  void addPacked(unsigned Side, BufferKind Role) {
    ExprHandle Length = tilesAlong(Side) * kTiles() *
                        (Tile.Along[Side].Threads * stepsInKTile() * sharesInStep(Side));
    if (!Tile.Batch.empty())
      Length = Length * Editor.Grid[2];
    const ExprList Extents = {withoutDerived(Length, B)};
    Buffer Draft(Side == Tiling::Rows ? "packed_rows" : "packed_columns", MatrixShare, Role,
                 Extents, B.loc());
    Draft.IsOverwritten = Role == BufferKind::Out;
    Packed[Side] = Editor.addBuffer(Draft);
  }

  /// The lane's share of the first matrix in a panel of the workgroup's tile.
  ExprHandle startOf(unsigned Side, ExprHandle Panel) {
    ExprHandle Own(B, Place[Side]);
    if (!Tile.Batch.empty())
      Own = ExprHandle(B, Builtin::GroupId, 2) *
                Editor.derive(nameOnAxis("tiles", Side), tilesAlong(Side)) +
            Own;
    const Expr *InPanel =
        Editor.derive("panel_length", kTiles() * (stepsInKTile() * sharesInStep(Side)));
    return (Own * Tile.Along[Side].Threads + Panel) * InPanel + ExprHandle(B, Builtin::LaneId);
  }

  const Buffer *appendShare() {
    const ExprList One = {B.u32(1)};
    const Buffer *Own = B.declare(Buffer("share", MatrixShare, BufferKind::Local, One, B.loc()));
    B.allocate(Own);
    return Own;
  }
};

/// A workgroup packs one K-tile of both factors, for one tile on the diagonal of the grid.
class FactorPacker : public PackedTile {
public:
  using PackedTile::PackedTile;

private:
  ExprHandle kTile() const { return {B, Builtin::GroupId, 0}; }

  void appendStart() override {
    Place[0] = Place[1];
    Editor.Grid[0] = Editor.derive("k_tiles", kTiles());
    Editor.Grid[1] = Editor.derive("diagonal", tilesAlong(0).atLeast(tilesAlong(1)));
    appendShared(Tile.sharedRuns());
  }

  void appendKTiles() override {
    appendRuns();
    B.append(appendFetch(kTile(), ExprHandle::of(B, 0)));
  }

  void appendEnd() override {
    for (const size_t Operand : {0, 1}) {
      const unsigned Side = Tile.Operands[Operand].Side;
      addPacked(Side, BufferKind::Out);
      const uint32_t Matrices = Tile.Along[Side].Threads * matricesAlong(Side) * stepsInKTile();
      const Expr *Tiles = Editor.derive(nameOnAxis("tiles", Side), tilesAlong(Side));
      B.ifThen(ExprHandle(B, Place[Side]) < Tiles, [&] {
        appendLoop("matrix", ExprHandle(B, Builtin::SubgroupId), Matrices,
                   Tile.threads() / Tile.Lanes, B,
                   [&](ExprHandle Which) { appendPacking(Operand, Which); });
      });
    }
  }

  void appendPacking(size_t Operand, ExprHandle Which) {
    const unsigned Side = Tile.Operands[Operand].Side;
    const uint32_t InLine = Tile.Along[Side].Threads * matricesAlong(Side);
    const ExprHandle Matrix = (Which % InLine).named("place");
    const ExprHandle Step = (Which / InLine).named("step");
    const Buffer *Factor = appendFactor(Operand, kTileOf(Operand, ExprHandle::of(B, 0)) +
                                                     runAt(Operand, Matrix, Step));
    const Buffer *Own = appendShare();
    B.intrinsic(Intrinsic::MatrixSplit,
                {B.ref(Own), B.ref(Factor), B.boolean(Side == Tiling::Rows)});
    const ExprHandle Position = startOf(Side, Matrix / matricesAlong(Side)) +
                                (kTile() * stepsInKTile() + Step) * sharesInStep(Side) +
                                Matrix % matricesAlong(Side) * Tile.Lanes;
    B.store(Access::unchecked(Packed[Side]), {Position},
            B.load(Access::unchecked(Own), {B.u32(0)}));
  }
};

/// The loop takes a pair of steps at a time, and loads each while it multiplies the one before.
class PackedMultiplier : public PackedTile {
public:
  using PackedTile::PackedTile;

private:
  /// For each side, the lane's shares of one step.
  using Shares = std::array<SmallVector<const Variable *>, 2>;

  void appendStart() override {
    appendShared(Tile.runsOfSums(Tile.band()));
    appendSums();
    // Neighbours take each pair of steps in opposite orders, so that each finds half of them in the
    // cache.
    const ExprHandle Stagger = ((subgroupAlong(0) ^ subgroupAlong(1)) % 2).named("stagger");
    for (const unsigned Side : {0, 1}) {
      addPacked(Side, BufferKind::In);
      Positions[Side] =
          B.var("position", Stagger * sharesInStep(Side) + startOf(Side, subgroupAlong(Side)));
    }
  }

  /// After the last pair the first step may lie past the end, so its loads keep their checks.
  /// NVIDIA's driver then also issues them early: at 4096³ the loop takes 0.34 ms for 0.355.
  void appendLoads(const Shares &Into, bool IsSecond) {
    for (const unsigned Side : {1, 0}) {
      const ExprHandle Position(B, Positions[Side]);
      const ExprHandle First = (IsSecond ? Position ^ sharesInStep(Side) : Position).named("first");
      const Access From = IsSecond ? Access::unchecked(Packed[Side]) : Access{Packed[Side]};
      for (auto [Matrix, Held] : llvm::enumerate(Into[Side]))
        B.assign(Held, B.load(From, {First + Matrix * Tile.Lanes}));
    }
  }

  void appendStep(const Shares &Loaded) {
    Factors Both;
    for (const Tiling::Operand &Of : Tile.Operands)
      for (const Variable *Words : Loaded[Of.Side]) {
        const Buffer *Own = appendShare();
        B.store(Access::unchecked(Own), {B.u32(0)}, B.ref(Words));
        Both[Of.Side].push_back(appendFactor(Of.Side));
        B.intrinsic(Intrinsic::MatrixJoin, {B.ref(Both[Of.Side].back()), B.ref(Own)});
      }
    appendProducts(Both);
  }

  void appendKTiles() override {
    Shares First, Second;
    for (Shares *Step : {&First, &Second})
      for (const unsigned Side : {0, 1})
        for (uint32_t Matrix = 0; Matrix < matricesAlong(Side); ++Matrix)
          (*Step)[Side].push_back(B.var("loaded", B.constant(MatrixShare, 0)));
    const ExprHandle Pairs(B, Editor.derive("pairs", kTiles() * (stepsInKTile() / 2)));
    appendLoads(First, /*IsSecond=*/false);
    appendLoop("pair", ExprHandle::of(B, 0), Pairs, 1, B, [&](ExprHandle) {
      appendLoads(Second, /*IsSecond=*/true);
      appendStep(First);
      for (auto [Side, Position] : llvm::enumerate(Positions))
        B.assign(Position, ExprHandle(B, Position) + 2 * sharesInStep(Side));
      appendLoads(First, /*IsSecond=*/false);
      appendStep(Second);
    });
  }

  /// For each side, the lane's first share of the step that it takes first in the present pair.
  std::array<const Variable *, 2> Positions = {};
};

} // namespace

std::vector<const Kernel *> lowerOnFragments(LoopNest &Nest, const Tiling &Tile,
                                             const SizeFacts &Facts, PassContext &Context) {
  Builder &B = Context.B;
  FactorPacker Packer(Nest, Tile, Facts, Context);
  const auto IsOwn = [&](const Buffer *Memory) {
    return !llvm::is_contained(Packer.Packed, Memory);
  };
  const Kernel *Packing = withoutResults(Packer.run(), IsOwn, B);
  const ExprHandle Iterations(B, Nest.Product->iterations());
  Nest.Open.require({Iterations > 0, Iterations <= INT32_MAX});
  for (const Buffer *Packed : Packer.Packed)
    Nest.Open.require({ExprHandle(B, Packed->Shape[0]) <=
                       roomForFragments(Context.Device) / MatrixShare.bytes()});
  return {Packing, PackedMultiplier(Nest, Tile, Facts, Context).run()};
}

} // namespace vyre
