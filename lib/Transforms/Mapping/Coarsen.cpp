// Gives each invocation a tile of the grid: packs of four neighbours along x, from several rows.
// The tile runs as one bundle, so it loads what its neighbours share once, and moves vectors. What
// no whole tile covers runs in further invocations, as does all of a grid too small to fill the
// device.
//   before: grid(n) { y[global_id.x] = -x[global_id.x]; }
//   after:  let tiles: u32 = n / 4, grid(n - tiles * 3) {
//             if global_id.x < tiles {
//               let v = x[@vec4 global_id.x];
//               y[@vec4 global_id.x] = vec4<f32>(-v.x, -v.y, -v.z, -v.w);
//             } else { let i = global_id.x + tiles * 3; y[i] = -x[i]; }
//           }

#include "Bundle.h"
#include "Cleanup/Canonicalize.h"
#include "Cleanup/RangeFolder.h"
#include "Utils/OpenKernel.h"
#include "Utils/VariantList.h"

#include "vyre/Plan/ElementCount.h"
#include "vyre/Support/Text.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <bit>

namespace vyre {
namespace {

/// More copies of a body cost more in code and registers than they save.
constexpr uint32_t MaxTileNodes = 6000;

/// How the accesses of a kernel lie along the x axis.
struct Grain {
  explicit Grain(OpenKernel &Open);

  Obstacle Against;
  /// Whether four neighbours in one invocation keep the accesses of a subgroup together.
  bool SuitsPacks = true;
  /// Whether it stores to places that the data decides.
  bool Scatters = false;
  /// What one invocation streams in.
  uint32_t LoadedBytes = 0;
  /// The buffers whose flat index is the id.
  SmallVector<const Buffer *, 4> Elementwise;
  /// Whether it compares or clamps its ids, as a stencil does at the edges.
  bool TestsEdges = false;
};

Grain::Grain(OpenKernel &Open) {
  const bool HasAtomics = summarize(Open.Body).has(Effect::Atomic);
  llvm::SmallDenseSet<const Buffer *> Loaded;
  bool Streams = false;
  forEachAccess(Open.Body, [&](const MemoryAccess &Use) {
    const Buffer *Memory = Use.Place.Target;
    if (Memory->Role > BufferKind::InOut)
      return;
    const bool IsLoad = Use.How == MemoryAccess::Kind::Load;
    const Polynomial Stride =
        Open.followsFromIds(Use) ? Open.strideOf(Use, 0) : Polynomial::invalid();
    const Int128 Step = Stride.asConstant().value_or(0);
    if (Stride.isValid() && !Stride.asConstant())
      Against = compose("its accesses to '{}' run across the grid's rows", Memory->Name);
    // A scatter is often nearly in order, unless atomics hand out its places.
    SuitsPacks &= Step <= VectorLanes && (IsLoad || Stride.isValid() || HasAtomics) &&
                  (Use.How != MemoryAccess::Kind::Atomic || Step == 0);
    Scatters |= Use.How == MemoryAccess::Kind::Store && !Stride.isValid();
    Streams |= Step != 0;
    if (IsLoad && Step != 0 && Loaded.insert(Memory).second)
      LoadedBytes += Memory->Ty.bytes() * std::clamp<Int128>(Step, 1, 64);
    if (Use.Indices.size() == 1 && Open.Known.of(Use.Indices[0]) == Open.Known.of(Open.Ids[0]))
      Elementwise.push_back(Memory);
  });
  if (!Streams)
    Against = "no access follows 'global_id.x'";

  forEachExpr(Open.Body, [&](const Expr *E) {
    const auto *Test = dyn_cast<OpExpr>(E);
    if (Test && !E->has(Effect::ReadsMemory) && Test->operandType().isInteger() &&
        (Test->info().isComparison() ||
         llvm::is_contained({Op::Min, Op::Max, Op::Clamp, Op::Rem}, Test->op())))
      TestsEdges |= Open.Known.isFixed(Open.Known.of(E), [&](const Variable *Input) {
        return !llvm::is_contained(Open.Ids, Input);
      });
  });
}

struct TileShape {
  unsigned Lanes;
  unsigned Packs;
  bool MovesVectors;
};

class Coarsener {
public:
  Coarsener(const Kernel *K, OpenKernel &Open, const Grain &Found, TileShape Shape,
            PassContext &Context)
      : K(K), Open(Open), Found(Found), Shape(Shape), Context(Context), B(Context.B), Editor(K, B),
        Needs(B), IsFlat(K->Grid.size() == 1), Split(IsFlat ? 0 : 1) {}

  /// Nothing where the packs could not be stored as vectors.
  std::optional<Candidate> run() {
    if (!IsFlat) {
      if (Shape.Lanes > 1 && !Needs.require(Open.Known.ofHost(K->Grid[0]), Open.Known))
        return std::nullopt;
      Editor.Grid[0] = Editor.derive("packs_x", extent(0) / Shape.Lanes);
    }
    // Each tile saves this many invocations along the axis that is split into tiles and a rest.
    const uint32_t Saved = (IsFlat ? Shape.Lanes : 1) * Shape.Packs - 1;
    const Formula IsRegular = regularity();
    const Formula Possible = possibleTiles(Saved + 1);
    const Formula Tiles(B, Editor.derive("tiles", (IsRegular & isLarge()).select(Possible, 0)));

    SmallVector<Pack> Tile = packsOfTile(Tiles);
    if (Found.TestsEdges)
      foldEdges(Tile, Tiles, IsRegular);
    const Block Whole = B.block([&] { appendBundle(Tile, Bundles, B); });
    const Block Rest = B.block([&] {
      ExprList Ids = ownIds();
      Ids[Split] = id(Split) + Tiles * Saved;
      if (IsFlat)
        Open.append(Ids, B);
      else
        appendBundle(Pack{packAt(Ids)}, Bundles, B);
    });
    if (Shape.Lanes > 1 && !Bundles.movesOnlyVectors())
      return std::nullopt;

    Editor.Grid[Split] = Editor.derive("tiles_and_rest", extent(Split) - Tiles * Saved);
    const Block Body = B.block([&] { B.at(K->Loc).ifElse(id(Split) < Tiles, Whole, Rest); });
    return Candidate{Needs.condition(), Editor.finish(canonicalize(Body, B))};
  }

private:
  Formula extent(size_t Axis) { return {B, K->Grid[Axis]}; }
  Formula id(unsigned Axis) { return {B, Builtin::GlobalId, Axis}; }

  ExprList ownIds() {
    ExprList Ids;
    for (unsigned Axis = 0; Axis < K->Grid.size(); ++Axis)
      Ids.push_back(id(Axis));
    return Ids;
  }

  Formula isLarge() {
    const uint32_t Least = invocationsToFill(Context) * Shape.Lanes * Shape.Packs;
    return Least == 0 ? Formula::truth(B, true) : invocationsInGrid(*K, B) >= Least;
  }

  /// What lets the tests of the edges be decided inside a tile: nothing is tiny, and nothing wraps.
  Formula regularity() {
    Formula All = Formula::truth(B, true);
    for (size_t Axis = 0; Found.TestsEdges && Axis <= Split; ++Axis)
      All = All & (extent(Axis) >= VectorLanes) & (extent(Axis) <= (1U << 30));
    return All;
  }

  Formula possibleTiles(uint32_t Size) {
    if (!IsFlat)
      return extent(1) / Size;
    ExprList Limits = {K->Grid[0]};
    for (const Buffer *Memory : Found.Elementwise)
      Limits.push_back(lengthOf(Memory, B));
    // The packs of a tile lie this many tiles apart, and each should start on a line of memory.
    const uint32_t Line = Shape.Packs > 1 && invocationsToFill(Context) != 0 ? 32 : 1;
    return Formula(B, leastOf(Limits, *K, B)) / (Size * Line) * Line;
  }

  Block packAt(ExprList Ids) {
    const Formula First = Formula(B, Ids[0]) * Shape.Lanes;
    return B.block([&] {
      for (unsigned Lane = 0; Lane < Shape.Lanes; ++Lane) {
        Ids[0] = First + Lane;
        Open.append(Ids, B.at(K->Loc));
      }
    });
  }

  SmallVector<Pack> packsOfTile(Formula Tiles) {
    SmallVector<Pack> Tile;
    for (unsigned Index = 0; Index < Shape.Packs; ++Index) {
      ExprList Ids = ownIds();
      Ids[Split] = IsFlat ? id(0) + Tiles * Index : id(1) * Shape.Packs + Index;
      Tile.push_back({packAt(Ids)});
    }
    return Tile;
  }

  /// Only the rim of a tile can touch an edge, so the other tests come out the same way always.
  void foldEdges(MutableArrayRef<Pack> Tile, Formula Tiles, Formula IsRegular) {
    KernelEditor TilesAlone = Editor;
    TilesAlone.Grid[Split] = Tiles;
    const Kernel *Model = TilesAlone.finish(B.block([&] {
      for (const Pack &Piece : Tile)
        B.append(Piece.Body);
    }));
    RangeFolder Folder(*Model, IsRegular, B);
    for (Pack &Piece : Tile)
      Piece.Body = canonicalize(Folder.rewrite(Piece.Body), B);
  }

  const Kernel *K;
  OpenKernel &Open;
  const Grain &Found;
  TileShape Shape;
  PassContext &Context;
  Builder &B;
  KernelEditor Editor;
  Alignment Needs;
  BundleContext Bundles = {Open.Known, Editor, Shape.MovesVectors ? &Needs : nullptr};
  bool IsFlat;
  unsigned Split;
};

/// Enough packs that an invocation has many bytes under way, or shares rows with its neighbours.
unsigned choosePacks(const Kernel &K, const Grain &Found, unsigned Lanes, PassContext &Context) {
  const Summary Facts = summarize(K.Body);
  // An append keeps its values in registers, and a trivial body never keeps memory waiting.
  const bool IsTrivial = K.Grid.size() == 1 && !Facts.has(Effect::Atomic) && Facts.Size < 20;
  const uint32_t Bytes = Found.Scatters || IsTrivial ? 32 : 64;
  const uint32_t Streaming = Bytes / (Lanes * std::max(Found.LoadedBytes, 4U / Lanes));
  const uint32_t Proposed = std::clamp(Streaming, K.Grid.size() > 1 ? 2U : 1U, Lanes > 1 ? 4U : 8U);
  return std::bit_floor(std::min(Context.choose(Choice::Packs, std::bit_floor(Proposed)),
                                 std::max(MaxTileNodes / (Facts.Size * Lanes), 1U)));
}

Obstacle findHeavyBody(const Kernel &K) {
  const Summary Facts = summarize(K.Body);
  if (Facts.has(Effect::Loops))
    return "it has a loop";
  if (Facts.Size * uint64_t{VectorLanes} > MaxTileNodes)
    return "its body is large";
  return std::nullopt;
}

} // namespace

Variants coarsen(const Kernel *K, PassContext &Context) {
  VariantList Result(K, Context);
  const auto Decline = [&](const std::string &Reason) {
    Context.Diags.remark(K->Loc,
                         "coarsen: '{}' stays at one element for each invocation, because {}",
                         K->Name, Reason);
    return Result.finish();
  };
  if (K->Workgroup)
    return Result.finish();
  for (const Obstacle &Found : {findFixedMapping(*K), findHeavyBody(*K)})
    if (Found)
      return Decline(*Found);
  OpenKernel Open(*K, Context.B);
  const Grain Found(Open);
  if (Found.Against)
    return Decline(*Found.Against);

  const auto Offer = [&](StringRef Name, unsigned Lanes, bool MovesVectors) {
    const TileShape Shape{Lanes, choosePacks(*K, Found, Lanes, Context), MovesVectors};
    return Result.offer(
        Name, K->Loc,
        compose("coarsen: each invocation of '{}' takes {} of {}", K->Name,
                countOf(Shape.Packs, "pack"), countOf(Lanes, "element")),
        [&] { return Coarsener(K, Open, Found, Shape, Context).run(); },
        paysInSoftware(*K, Context));
  };
  if (!Found.SuitsPacks || !Offer("wide", VectorLanes, /*MovesVectors=*/true))
    Offer("wide", 1, /*MovesVectors=*/true);
  Offer("narrow", 1, /*MovesVectors=*/false);
  return Result.finish();
}

} // namespace vyre
