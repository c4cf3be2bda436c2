// The tiles that are worth ranking. As in a BLAS they come from a short table, since few shapes are
// ever the best; `--autotune` goes on to their neighbours.

#include "TileChoice.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>
#include <cmath>

namespace vyre {
namespace {

struct TileShape {
  /// Of the workgroup, and of one thread or subgroup: the columns, then the rows.
  std::array<uint32_t, 2> Extents, Shares;
  /// With matrices, for factors of two bytes.
  uint32_t Depth;
  uint32_t Buffers = 1;
  /// The subgroups that share each K-tile.
  uint32_t Slices = 1;
};

constexpr TileShape InRegisters[] = {
    {{128, 128}, {8, 16}, 16}, {{128, 64}, {8, 8}, 16}, {{128, 96}, {8, 12}, 16},
    {{128, 64}, {8, 4}, 16},   {{64, 128}, {8, 8}, 16}, {{64, 64}, {4, 8}, 16},
    {{64, 32}, {4, 4}, 32},    {{32, 32}, {4, 2}, 32},  {{128, 16}, {4, 4}, 32},
    {{32, 16}, {4, 1}, 128},   {{16, 128}, {4, 4}, 32}, {{16, 32}, {4, 1}, 64},
    {{16, 16}, {4, 1}, 32},
};

constexpr TileShape OnMatrices[] = {
    {{128, 128}, {64, 64}, 32},      {{128, 64}, {32, 32}, 64},       {{64, 64}, {32, 32}, 64},
    {{32, 32}, {32, 32}, 128, 1, 4}, {{32, 16}, {32, 16}, 256, 1, 8}, {{128, 16}, {32, 16}, 64},
    {{16, 128}, {16, 32}, 64},       {{16, 32}, {16, 32}, 256, 1, 4},
};

constexpr TileShape OnFragments[] = {{{128, 128}, {64, 64}, 32}};

/// With no factors yet.
Mapping inOrderOfResult(const LoopNest &Nest) {
  Mapping Plan(Nest);
  for (const size_t Axis : llvm::reverse(Nest.Product->Order))
    Plan.moveToFront(Axis);
  return Plan;
}

/// The first axis of the columns, and of the rows.
std::array<size_t, 2> leadingAxesOf(const Contraction &Found, const Mapping &Plan) {
  const auto FirstOf = [&](AxisSet Axes) {
    return *llvm::find_if(Plan.Order, [&](size_t Axis) { return holdsAxis(Axes, Axis); });
  };
  const size_t Column = FirstOf(Found.Sides[0] | Found.Sides[1]);
  return {Column, FirstOf(Found.Sides[holdsAxis(Found.Sides[0], Column) ? 1 : 0])};
}

class TileProposer {
public:
  TileProposer(const LoopNest &Nest, ArrayRef<double> Extents, PassContext &Context)
      : Nest(Nest), Found(*Nest.Product), Extents(Extents), Iterations(Found.iterationsAt(Extents)),
        Context(Context), Device(Context.Device), Base(inOrderOfResult(Nest)),
        Leading(leadingAxesOf(Found, Base)) {}

  std::vector<Mapping> run() {
    const auto Product = findMatrixProduct(Nest, Device);
    if (const auto *Matrices = std::get_if<MatrixProduct>(&Product)) {
      Shape = Matrices->Shape;
      // On an H200 packed bytes take 0.50 ms for 4096^3, and bytes in Shared memory 0.28.
      if (fixed(Choice::PackFactors) != 0U && hasFragments(Shape, Device) &&
          Shape.Operand.bytes() == 2)
        propose(OnFragments, Staging::Fragments);
      if (fixed(Choice::PackFactors) != 1U || !hasLegalTile())
        propose(OnMatrices, Staging::Matrices);
    }
    if (!hasLegalTile())
      propose(InRegisters, Staging::Tiles);
    return std::move(All);
  }

private:
  bool hasLegalTile() const {
    return llvm::any_of(
        All, [&](const Mapping &Each) { return !findTileIllegality(Nest, Each, Device); });
  }

  std::optional<uint32_t> fixed(Choice Which) const {
    if (Context.Chosen && Context.Chosen->fixed().contains(Which))
      return Context.Chosen->fixed().at(Which);
    return std::nullopt;
  }

  double extentOf(AxisSet Axes) const {
    double Product = 1;
    for (size_t Axis = 0; Axis < Base.GridAxes; ++Axis)
      Product *= holdsAxis(Axes, Axis) ? Extents[Axis] : 1;
    return Product;
  }

  /// The table is for matrices of 16 x 16 x 16 on 32 lanes. `--tune` overrides it.
  TileShape adapted(TileShape Tile, Staging Stage) const {
    // At 64 lanes the side of a share would double, and each lane's part of it pass its registers.
    const uint32_t PerAccumulator =
        Stage == Staging::Tiles ? 1 : std::clamp(Device.SubgroupSize / 4, 1U, 8U);
    constexpr std::array OfTile = {Choice::TileColumns, Choice::TileRows};
    constexpr std::array OfRegisterTile = {Choice::RegisterColumns, Choice::RegisterRows};
    for (const unsigned Side : {0, 1}) {
      Tile.Extents[Side] = fixed(OfTile[Side]).value_or(Tile.Extents[Side]);
      if (Stage != Staging::Tiles)
        Tile.Shares[Side] = Tile.Shares[Side] * PerAccumulator / 8;
      if (const std::optional<uint32_t> Accumulators = fixed(OfRegisterTile[Side]))
        Tile.Shares[Side] = *Accumulators * PerAccumulator;
    }
    if (Stage != Staging::Tiles)
      Tile.Depth = Tile.Depth * 2 / Shape.Operand.bytes();
    Tile.Depth = fixed(Choice::TileDepth).value_or(Tile.Depth);
    if (Stage != Staging::Fragments)
      Tile.Buffers = fixed(Choice::TileBuffers).value_or(Tile.Buffers);
    return Tile;
  }

  void propose(ArrayRef<TileShape> Table, Staging Stage) {
    for (const TileShape &Listed : Table) {
      const TileShape Tile = adapted(Listed, Stage);
      Mapping Plan = Base;
      bool Divides = Tile.Depth >= Tile.Slices;
      for (const unsigned Side : {0, 1}) {
        AxisSchedule &How = Plan.Axes[Leading[Side]];
        const uint32_t Share = Tile.Shares[Side];
        How.Vector = Stage != Staging::Tiles    ? (Side == 0 ? Shape.N : Shape.M)
                     : Share % VectorLanes == 0 ? VectorLanes
                                                : 1;
        Divides &= Share >= How.Vector && Tile.Extents[Side] % Share == 0;
        if (Divides)
          How = {How.Name, Tile.Extents[Side] / Share, How.Vector, Share / How.Vector};
      }
      AxisSchedule &Summed = Plan.Axes[Found.Summed.Axis];
      Summed = {Summed.Name, Tile.Slices, Tile.Depth / Tile.Slices, Tile.Buffers, 1, Stage};
      if (Divides && (Stage != Staging::Fragments || hasRoomToPack(Tile)))
        proposeDepths(std::move(Plan));
    }
  }

  /// Wide or many operands need a shallower K-tile to fit, and a short loop has no use for more.
  void proposeDepths(Mapping Plan) {
    AxisSchedule &Summed = Plan.Axes[Found.Summed.Axis];
    const uint32_t Least = Summed.Stage == Staging::Tiles      ? VectorLanes
                           : Summed.Stage == Staging::Matrices ? Shape.K
                                                               : 2 * Shape.K;
    while (!fixed(Choice::TileDepth) && Summed.Vector > Least &&
           (Summed.Threads * Summed.Vector >= 2 * Iterations ||
            findTileIllegality(Nest, Plan, Device)))
      Summed.Vector /= 2;
    All.push_back(Plan);
    proposeGroups(std::move(Plan));
  }

  /// Split-K, where the tiles alone leave units idle: enough chunks for each to have a few.
  void proposeGroups(Mapping Plan) {
    // The partial sums of more invocations have no room.
    constexpr double MostPartials = 1 << 24;
    AxisSchedule &Summed = Plan.Axes[Found.Summed.Axis];
    if (Found.Summed.Carries.Kind != LoopKind::Reduction || Summed.Stage == Staging::Fragments)
      return;
    double Tiles = extentOf(~(Found.Sides[0] | Found.Sides[1]));
    for (const size_t Axis : Leading)
      Tiles *= std::ceil(extentOf(sideOf(Axis)) / Plan.Axes[Axis].span());
    const double Most =
        std::min({Iterations / Summed.span() / 2, Extents[Found.Summed.Axis],
                  MostPartials / extentOf(~AxisSet{0}), double{AxisSchedule::LargestFactor}});
    for (const uint32_t PerUnit : {1, 2, 3, 4, 8}) {
      const auto Groups =
          static_cast<uint32_t>(std::min(PerUnit * Device.likelyComputeUnits() / Tiles, Most));
      if (Groups > Summed.Groups) {
        Summed.Groups = Groups;
        All.push_back(Plan);
      }
    }
  }

  AxisSet sideOf(size_t Axis) const { return Found.Sides[holdsAxis(Found.Sides[0], Axis) ? 0 : 1]; }

  bool hasRoomToPack(const TileShape &Tile) const {
    const double Lines = extentOf(~(Found.Sides[0] | Found.Sides[1])) *
                         (std::max(extentOf(Found.Sides[0]), extentOf(Found.Sides[1])) +
                          std::max(Tile.Extents[0], Tile.Extents[1]));
    return Lines * (Iterations + Tile.Depth) * Shape.Operand.bytes() <=
           static_cast<double>(roomForFragments(Device));
  }

  const LoopNest &Nest;
  const Contraction &Found;
  ArrayRef<double> Extents;
  double Iterations;
  PassContext &Context;
  const Target &Device;
  Mapping Base;
  std::array<size_t, 2> Leading;
  MatrixShape Shape;
  std::vector<Mapping> All;
};

} // namespace

std::vector<Mapping> proposeContractionTiles(const LoopNest &Nest, ArrayRef<double> Extents,
                                             PassContext &Context) {
  if (!Nest.Product || Nest.Product->Against)
    return {};
  return TileProposer(Nest, Extents, Context).run();
}

Mapping drawContractionTile(const LoopNest &Nest, std::mt19937_64 &Random) {
  const auto Pick = [&](std::initializer_list<uint32_t> Among) {
    return Among.begin()[Random() % Among.size()];
  };
  Mapping Plan(Nest);
  for (size_t Count = Plan.Order.size(); Count > 0; --Count)
    Plan.moveToFront(Random() % Plan.Order.size());
  for (const size_t Axis : leadingAxesOf(*Nest.Product, Plan))
    Plan.Axes[Axis] = {Plan.Axes[Axis].Name, Pick({1, 2, 4, 8, 16}), Pick({1, 4}),
                       Pick({1, 1, 1, 2, 3})};
  AxisSchedule &Summed = Plan.Axes[Nest.Product->Summed.Axis];
  Summed = {Summed.Name, 1, Pick({4, 4, 8, 16}), Pick({1, 2}), Pick({1, 1, 2, 3}), Staging::Tiles};
  return Plan;
}

} // namespace vyre
