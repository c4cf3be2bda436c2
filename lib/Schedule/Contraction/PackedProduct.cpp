// A packed factor is an array of shares, in the order [batch, panel, step, matrix, lane]. A panel
// is the rows or columns that one subgroup computes. Zeros fill it up to whole tiles and slices.

#include "PackedProduct.h"

#include "vyre/Analysis/Matrices.h"
#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {

namespace {

/// What the two kernels have in common.
class PackedTile : public MatrixTile {
public:
  using MatrixTile::MatrixTile;

protected:
  /// These two are for the host.
  Formula tilesAlong(unsigned Axis) const {
    return Formula(B, K->Grid[Axis]).dividedRoundingUp(Size.Extents[Axis]);
  }
  Formula slices() const { return Found.passes().dividedRoundingUp(Size.Depth); }
  uint32_t stepsInSlice() const { return Size.Depth / Shape.K; }
  uint32_t sharesInStep(unsigned Axis) const { return matricesAlong(Axis) * Subgroup; }
  uint32_t panelsInTile(unsigned Axis) const { return Size.Extents[Axis] / Share[Axis]; }

  const Buffer *addPacked(unsigned Axis, BufferKind Role) {
    Formula Length =
        tilesAlong(Axis) * slices() * (panelsInTile(Axis) * stepsInSlice() * sharesInStep(Axis));
    if (K->Grid.size() == 3)
      Length = Length * K->Grid[2];
    const ExprList Extents = {withoutDerived(Length, B)};
    Buffer Draft(Axis == 0 ? "packed_columns" : "packed_rows", MatrixShare, Role, Extents, B.loc());
    Draft.IsOverwritten = Role == BufferKind::Out;
    return Editor.addBuffer(Draft);
  }

  /// The lane's share of the first matrix in a panel of the workgroup's tile.
  Formula startOf(unsigned Axis, Formula Panel) {
    Formula Own(B, Tile[Axis]);
    if (K->Grid.size() == 3)
      Own = Formula(B, Builtin::GroupId, 2) *
                Editor.derive(nameOnAxis("tiles", Axis), tilesAlong(Axis)) +
            Own;
    const Expr *InPanel =
        Editor.derive("panel_length", slices() * (stepsInSlice() * sharesInStep(Axis)));
    return (Own * panelsInTile(Axis) + Panel) * InPanel + Formula(B, Builtin::LaneId);
  }

  const Buffer *appendShare() {
    const ExprList One = {B.u32(1)};
    const Buffer *Own = B.declare(Buffer("share", MatrixShare, BufferKind::Local, One, B.loc()));
    B.allocate(Own);
    return Own;
  }
};

/// A workgroup packs one slice of both factors, for one tile on the diagonal of the grid.
class FactorPacker : public PackedTile {
public:
  using PackedTile::PackedTile;

private:
  Formula slice() const { return {B, Builtin::GroupId, 0}; }

  void appendStart() override {
    Tile[0] = Tile[1];
    Editor.Grid[0] = Editor.derive("slices", slices());
    Editor.Grid[1] = Editor.derive("diagonal", tilesAlong(0).atLeast(tilesAlong(1)));
    AllPasses = Editor.derive("passes", Found.passes());
    appendSharedSlices();
  }

  void appendSlices() override { appendCommits(appendFetch(slice()), Formula::of(B, 0)); }

  void appendEnd() override {
    for (const unsigned Axis : {0, 1}) {
      const Buffer *Packed = addPacked(Axis, BufferKind::Out);
      const uint32_t Matrices = Size.Extents[Axis] / matrixExtent(Axis) * stepsInSlice();
      const Expr *Tiles = Editor.derive(nameOnAxis("tiles", Axis), tilesAlong(Axis));
      B.ifThen(Formula(B, Tile[Axis]) < Tiles, [&] {
        appendLoop("matrix", Formula(B, Builtin::SubgroupId), Matrices, Size.Invocations / Subgroup,
                   B, [&](Formula Which) { appendPacking(Axis, Which, Packed); });
      });
    }
  }

  void appendPacking(unsigned Axis, Formula Matrix, const Buffer *Packed) {
    const size_t Operand = Found.Operands[0].Axis == Axis ? 0 : 1;
    const uint32_t InLine = Size.Extents[Axis] / matrixExtent(Axis);
    const Formula Place = (Matrix % InLine).named("place");
    const Formula Step = (Matrix / InLine).named("step");
    const Buffer *Factor = appendFactor(
        Operand, vectorAt(Operand, Formula::of(B, 0), Place * matrixExtent(Axis), Step * Shape.K));
    const Buffer *Own = appendShare();
    B.intrinsic(Intrinsic::MatrixSplit, {B.ref(Own), B.ref(Factor), B.boolean(Axis == 1)});
    const Formula Position = startOf(Axis, Place / matricesAlong(Axis)) +
                             (slice() * stepsInSlice() + Step) * sharesInStep(Axis) +
                             Place % matricesAlong(Axis) * Subgroup;
    B.store(Access::unchecked(Packed), {Position}, B.load(Access::unchecked(Own), {B.u32(0)}));
  }
};

/// Each step of the loop is loaded while the one before it is multiplied.
class PackedMultiplier : public PackedTile {
public:
  using PackedTile::PackedTile;

private:
  /// For each axis, the lane's shares of one step.
  using Shares = std::array<ExprList, 2>;

  void appendStart() override {
    appendSums();
    const auto PanelOf = [&](unsigned Axis) { return Formula(B, Corner[Axis]) / Share[Axis]; };
    // Neighbours take each pair of steps in opposite orders, so that each finds half of them in the
    // cache.
    const Formula Stagger = ((PanelOf(0) ^ PanelOf(1)) % 2).named("stagger");
    for (const unsigned Axis : {0, 1}) {
      Packed[Axis] = addPacked(Axis, BufferKind::In);
      Positions[Axis] =
          B.var("position", startOf(Axis, PanelOf(Axis)) + Stagger * sharesInStep(Axis));
    }
  }

  /// Of the first step of the present pair, or of the second.
  Shares appendLoads(bool IsSecond) {
    Shares Loaded;
    for (const unsigned Axis : {1, 0}) {
      const Formula First =
          (Formula(B, Positions[Axis]) ^ (IsSecond ? sharesInStep(Axis) : 0)).named("first");
      for (uint32_t Offset = 0; Offset < sharesInStep(Axis); Offset += Subgroup)
        Loaded[Axis].push_back(
            B.ref(B.let("loaded", B.load(Access::unchecked(Packed[Axis]), {First + Offset}))));
    }
    return Loaded;
  }

  void appendStep(const Shares &Loaded) {
    Factors Both;
    for (auto [Operand, Of] : llvm::enumerate(Found.Operands))
      for (const Expr *Words : Loaded[Of.Axis]) {
        const Buffer *Own = appendShare();
        B.store(Access::unchecked(Own), {B.u32(0)}, Words);
        Both[Of.Axis].push_back(appendFactor(Operand));
        B.intrinsic(Intrinsic::MatrixJoin, {B.ref(Both[Of.Axis].back()), B.ref(Own)});
      }
    appendProducts(Both);
  }

  void appendSlices() override {
    const Formula Pairs(B, Editor.derive("pairs", slices() * (stepsInSlice() / 2)));
    Shares First = appendLoads(/*IsSecond=*/false);
    for (const Expr *&Words : llvm::concat<const Expr *>(First[0], First[1]))
      Words = B.ref(B.var("ahead", Words));
    appendLoop("pair", Formula::of(B, 0), Pairs, 1, B, [&](Formula Pair) {
      const Shares Second = appendLoads(/*IsSecond=*/true);
      appendStep(First);
      for (const unsigned Axis : {0, 1})
        B.assign(Positions[Axis], Formula(B, Positions[Axis]) +
                                      (Pair + 1 < Pairs).select(2 * sharesInStep(Axis), 0));
      const Shares Next = appendLoads(/*IsSecond=*/false);
      for (const unsigned Axis : {0, 1})
        for (auto [Held, Words] : llvm::zip(First[Axis], Next[Axis]))
          B.assign(asVariable(Held), Words);
      appendStep(Second);
    });
  }

  void appendEnd() override { appendResults(matricesAlong(0)); }

  std::array<const Buffer *, 2> Packed = {};
  std::array<const Variable *, 2> Positions = {};
};

} // namespace

/// Whether the host's exact value is the device's wrapping one, as long as it fits a word.
static bool onlyGrows(const Expr *E) {
  if (E->type() != Type::U32 || !isHostExpr(E))
    return false;
  return E->operands().empty() ||
         ((asOp(E, Op::Add) || asOp(E, Op::Mul)) && llvm::all_of(E->operands(), onlyGrows));
}

std::optional<Candidate> packProduct(const Kernel *K, Contraction &Found,
                                     const MatrixTiling &Tiling, PassContext &Context) {
  const Target &Device = Context.Device;
  const MatrixShape &Shape = Tiling.Product.Shape;
  const auto Buffers = llvm::count_if(K->Params, llvm::IsaPred<Buffer>);
  if (!Device.has(Feature::EvenMatrices) || !Context.MayAddLaunches || !onlyGrows(Found.passes()) ||
      Shape.M != Shape.N ||
      Shape.M * Shape.K * Shape.Operand.bytes() != Device.SubgroupSize * MatrixShare.bytes() ||
      Tiling.Size.Depth < 2 * Shape.K || Buffers + 3 > Device.MaxStorageBuffers)
    return std::nullopt;
  std::optional<Candidate> Packer = FactorPacker(K, Found, Tiling, Context).run();
  if (!Packer)
    return std::nullopt;
  // Vectors among the factors are worth having even where the results take none.
  std::optional<Candidate> Result = PackedMultiplier(K, Found, Tiling, Context).run();
  if (!Result)
    Result = PackedMultiplier(
                 K, Found, {Tiling.Product, Tiling.Size, Tiling.Share, /*VectorLength=*/1}, Context)
                 .run();
  if (!Result)
    return std::nullopt;

  Builder &B = Context.B;
  Result->Preparation = withoutResults(
      Packer->Code, [&](const Buffer *Memory) { return llvm::is_contained(K->Params, Memory); }, B);
  Result->Needs =
      Result->Needs & Packer->Needs & (Found.passes() > 0) & (Found.passes() <= INT32_MAX);
  // The temporaries must not crowd out the program's own buffers.
  const uint64_t Room =
      std::min<uint64_t>(Device.MaxStorageBufferBytes, Device.MaxAllocationBytes) / 4;
  for (const Decl *Param : Result->Preparation->Params)
    if (const auto *Packed = dyn_cast<Buffer>(Param); Packed && Packed->isResult())
      Result->Needs = Result->Needs & (Formula(B, Packed->Shape[0]) <= Room / MatrixShare.bytes());
  return Result;
}

} // namespace vyre
