// A load that runs across the grain of the stores goes through a tile in Shared memory: a workgroup
// fills the tile along the load's own grain, and then uses it along that of the stores.
//   before: grid(h, w) { t[global_id.y, global_id.x] = a[global_id.x, global_id.y]; }
//   after:  workgroup(256) { shared tile: f32[64 * 65];
//             ... tile[i * 65 + j] = a[x0 + i, y0 + j];   with j along the subgroup
//             barrier();
//             ... t[y0 + j, x0 + i] = tile[i * 65 + j];   with i along the subgroup }

#include "Bundle.h"
#include "Cleanup/Canonicalize.h"
#include "Teams.h"
#include "Utils/OpenKernel.h"
#include "Utils/VariantList.h"

#include "vyre/IR/Rewriter.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

/// The loads that are contiguous along one other axis of the grid, and far apart along x.
struct CrossLoads {
  explicit CrossLoads(OpenKernel &Open, Builder &B);

  unsigned Axis = 0;
  /// Each once, with indices that mention only the ids.
  ExprList Loads;
  llvm::DenseMap<const Node *, size_t> LoadOf;
};

CrossLoads::CrossLoads(OpenKernel &Open, Builder &B) {
  forEachAccess(Open.Body, [&](const MemoryAccess &Use) {
    if (Use.Place.Target->Role != BufferKind::In || !Open.followsFromIds(Use))
      return;
    constexpr Int128 Far = 16;
    const Int128 Step = Open.strideOf(Use, 0).asConstant().value_or(Far);
    for (unsigned Other = 1; Other < Open.Ids.size() && (Step >= Far || Step <= -Far); ++Other) {
      const Int128 Along = Open.strideOf(Use, Other).asConstant().value_or(0);
      if ((Along != 1 && Along != -1) || (Axis != 0 && Axis != Other))
        continue;
      Axis = Other;
      ExprList Indices;
      for (const Expr *Index : Use.Indices)
        Indices.push_back(Open.Known.spell(Open.Known.of(Index), Index->type(), B));
      const Expr *Load = B.at(Use.Site->loc()).load(Use.Place, Indices);
      const auto *Same =
          llvm::find_if(Loads, [&](const Expr *Seen) { return isSameTree(Seen, Load); });
      LoadOf[Use.Site] = Same - Loads.begin();
      if (Same == Loads.end())
        Loads.push_back(Load);
    }
  });
}

/// One more word in each row puts the elements of a column into different banks.
uint32_t pitchOf(Type Element, uint32_t Edge) { return Edge + std::max(4 / Element.bytes(), 1U); }

class TransposeTiler : public Rewriter {
public:
  TransposeTiler(const Kernel *K, OpenKernel &Open, const CrossLoads &Cross, uint32_t Edge,
                 unsigned Lanes, PassContext &Context)
      : Rewriter(Context.B), K(K), Open(Open), Cross(Cross), Edge(Edge), Lanes(Lanes),
        Invocations(std::min(
            chooseInvocations(
                std::clamp(Edge * Edge * Cross.Loads[0]->type().bytes() / 32, 128U, 512U), Context),
            Edge * Edge / Lanes)),
        Editor(K, B), Needs(B) {
    for (const Variable *&Offset : InTile)
      Offset = B.variable("in_tile", Type::U32, VariableKind::Counter);
  }

  std::optional<Candidate> run() {
    if (Invocations < Edge / Lanes ||
        (Lanes > 1 && !Needs.require(Open.Known.ofHost(K->Grid[0]), Open.Known)))
      return std::nullopt;
    Editor.Workgroup = {Invocations, 1, 1};
    Editor.Grid[0] =
        invocationsIn(Editor.derive("tiles_x", extent(0).dividedRoundingUp(Edge)), Invocations, B);
    Editor.Grid[Cross.Axis] =
        Editor.derive("tiles_across", extent(Cross.Axis).dividedRoundingUp(Edge));

    const Block Body = B.block([&] {
      for (const Expr *Load : Cross.Loads)
        Tiles.push_back(appendScratch(compose("{}_tile", declOf(Load)->Name), Load->type(),
                                      Edge * pitchOf(Load->type(), Edge), B.at(Load->loc())));
      appendPhase(B.block([&] {
        for (auto [Load, Tile] : llvm::zip(Cross.Loads, Tiles))
          B.store({Tile}, {placeIn(Tile)}, Load);
      }),
                  /*IsFilling=*/true);
      B.barrier();
      appendPhase(rewrite(Open.Body), /*IsFilling=*/false);
    });
    if (Lanes > 1 && !Bundles.movesOnlyVectors())
      return std::nullopt;
    return Candidate{Needs.condition(), Editor.finish(canonicalize(Body, B))};
  }

  const Expr *rewriteExpr(const Expr *E) override {
    const auto Found = Cross.LoadOf.find(E);
    if (Found == Cross.LoadOf.end())
      return rewriteOperands(E);
    return B.at(E->loc()).load({Tiles[Found->second]}, {placeIn(Tiles[Found->second])});
  }

private:
  Formula extent(unsigned Axis) { return {B, K->Grid[Axis]}; }
  Formula placeIn(const Buffer *Tile) {
    return Formula(B, InTile[0]) * pitchOf(Tile->Ty, Edge) + B.ref(InTile[1]);
  }

  /// The ids of the element at a place in the tile, and then that place.
  ExprList valuesAt(Formula AlongX, Formula Across) {
    ExprList Values;
    for (unsigned Axis = 0; Axis < K->Grid.size(); ++Axis) {
      const Formula Group(B, Builtin::GroupId, Axis);
      Values.push_back(Axis == 0            ? Group * Edge + AlongX
                       : Axis == Cross.Axis ? Group * Edge + Across
                                            : Group);
    }
    Values.append({AlongX, Across});
    return Values;
  }

  /// Runs a body for every element of the tile.
  void appendPhase(Block Body, bool IsFilling) {
    SmallVector<const Variable *> Variables(Open.Ids.begin(), Open.Ids.end());
    llvm::append_range(Variables, InTile);
    const uint32_t Width = Edge / Lanes;
    const Formula Thread(B.at(K->Loc), Builtin::LocalId);
    const Formula Column = (Thread % Width).named("column");
    const Formula FirstRow = (Thread / Width).named("row");

    SmallVector<Pack> Packs;
    for (uint32_t Row = 0; Row < Edge; Row += Invocations / Width) {
      const auto ValuesOf = [&](unsigned Lane) {
        const Formula Along = Column * Lanes + Lane;
        return IsFilling ? valuesAt(FirstRow + Row, Along) : valuesAt(Along, FirstRow + Row);
      };
      Pack &Next = Packs.emplace_back(Pack{B.block([&] {
        for (unsigned Lane = 0; Lane < Lanes; ++Lane)
          appendCopy(Body, Variables, ValuesOf(Lane), B);
      })});
      // A load is harmless anywhere, so only the use of the tile stops at the end of the grid.
      if (const ExprList First = ValuesOf(0); !IsFilling)
        Next.Guard = (Formula(B, First[0]) < extent(0)) &
                     (Formula(B, First[Cross.Axis]) < extent(Cross.Axis));
    }
    appendBundle(Packs, Bundles, B);
  }

  const Kernel *K;
  OpenKernel &Open;
  const CrossLoads &Cross;
  uint32_t Edge;
  unsigned Lanes;
  uint32_t Invocations;
  KernelEditor Editor;
  Alignment Needs;
  BundleContext Bundles = {Open.Known, Editor, Lanes > 1 ? &Needs : nullptr};
  std::array<const Variable *, 2> InTile;
  SmallVector<const Buffer *> Tiles;
};

/// The largest tile that leaves room for other workgroups and keeps the code small, or 0.
uint32_t chooseEdge(const Kernel &K, const CrossLoads &Cross, unsigned Lanes,
                    PassContext &Context) {
  const uint64_t Room = std::min(Context.Device.MaxSharedBytes, 36U << 10);
  // Lines of 128 bytes are enough where they are aligned.
  const uint32_t Proposed = Lanes > 1 && Cross.Loads[0]->type().bytes() >= 4 ? 32 : 64;
  for (uint32_t Edge = Context.choose(Choice::TransposeTile, Proposed); Edge >= 16; Edge /= 2) {
    uint64_t Bytes = 0;
    for (const Expr *Load : Cross.Loads)
      Bytes += Edge * pitchOf(Load->type(), Edge) * Load->type().bytes();
    if (Bytes <= Room && uint64_t{summarize(K.Body).Size} * Edge * Edge <= 6000 * 256)
      return Edge;
  }
  return 0;
}

} // namespace

Variants tileTransposes(const Kernel *K, PassContext &Context) {
  VariantList Result(K, Context);
  if (K->Grid.size() < 2 || findFixedMapping(*K))
    return Result.finish();
  Builder &B = Context.B;
  OpenKernel Open(*K, B);
  const CrossLoads Cross(Open, B);
  if (Cross.Loads.empty())
    return Result.finish();
  const Location Loc = Cross.Loads[0]->loc();

  const Obstacle Against = summarize(K->Body).has(Effect::Loops) ? "the kernel has a loop"
                           : chooseEdge(*K, Cross, VectorLanes, Context) == 0
                               ? "no tile is small enough"
                               : findSlowWorkgroups(Context);
  if (Against) {
    Context.Diags.remark(Loc, "tile-transposes: this load stays across the grain, because {}",
                         *Against);
    return Result.finish();
  }

  Formula Pays = Formula::truth(B, true);
  if (const uint32_t Filling = invocationsToFill(Context); Filling != 0) {
    const Formula Total = invocationsInGrid(*K, B);
    Pays = (Formula(B, K->Grid[0]) >= 16) & (Formula(B, K->Grid[Cross.Axis]) >= 16) &
           (Total >= Filling * 8);
  }
  for (const unsigned Lanes : {VectorLanes, 1U}) {
    const uint32_t Edge = chooseEdge(*K, Cross, Lanes, Context);
    Result.offer(
        Lanes > 1 ? "tiled_wide" : "tiled", Loc,
        compose("tile-transposes: this load goes through a tile of {} x {}", Edge, Edge),
        [&] { return TransposeTiler(K, Open, Cross, Edge, Lanes, Context).run(); }, Pays);
  }
  return Result.finish();
}

} // namespace vyre
