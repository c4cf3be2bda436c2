// The rules that the tile of a contraction must keep.

#include "Tiling.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace vyre {
namespace {

class TileChecker {
public:
  using Verdict = std::optional<Illegality>;

  TileChecker(const LoopNest &Nest, const Mapping &Plan, const Target &Device)
      : Nest(Nest), Plan(Plan), Device(Device), Tiled(*findTiledAxis(Plan)) {}

  Verdict run() {
    if (Verdict Found = checkLoop())
      return Found;
    const Tiling Tile(Nest, Plan, Device);
    for (const size_t Axis : Plan.Order)
      if (Verdict Found = checkAxis(Tile, Axis))
        return Found;
    if (Verdict Found = Tile.Matrices ? checkMatrices(Tile) : checkRegisters(Tile))
      return Found;
    if (Verdict Found = checkLaunches(Tile))
      return Found;
    return checkResources(Tile);
  }

private:
  Illegality refuse(std::string Cause, std::string Fix) const {
    return {Tiled, std::move(Cause), std::move(Fix)};
  }

  Verdict checkLoop() const {
    const Contraction *Found = Nest.Product.get();
    if (!Found || Found->Summed.Axis != Tiled)
      return refuse("it is no first loop whose loads each ignore some axis of the grid",
                    "write 'stage none'");
    if (Found->Against)
      return refuse("it cannot be tiled, because " + *Found->Against, "write 'stage none'");
    if (Plan.Axes[Tiled].Stage == Staging::Tiles)
      return std::nullopt;
    const auto Product = findMatrixProduct(Nest, Device);
    if (const auto *Cause = std::get_if<std::string>(&Product))
      return refuse("it can use no cooperative matrices, because " + *Cause, "write 'stage tiles'");
    return std::nullopt;
  }

  Verdict checkAxis(const Tiling &Tile, size_t Axis) const {
    const AxisSchedule &How = Plan.Axes[Axis];
    const bool Leads = Axis == Tile.Axes[0].front() || Axis == Tile.Axes[1].front();
    if (!std::has_single_bit(How.Threads) || !std::has_single_bit(How.Vector))
      return Illegality{Axis, "'threads' and 'vector' must be powers of two", "round them to one"};
    if (Axis == Tiled)
      return How.Unroll <= 2 ? Verdict()
                             : refuse("'unroll' is 1 or 2 on the loop of a tile", "lower it");
    if (How.Groups > 1 || How.Stage != Staging::None)
      return Illegality{Axis, "in a tile only the summed loop takes 'groups' and 'stage'",
                        "leave them out"};
    if (!Leads && How.isSplit())
      return Illegality{Axis, "a tile splits only the first axis of its columns and of its rows",
                        "set its factors to 1"};
    if (Leads && How.span() % VectorLanes != 0)
      return Illegality{Axis, "the edge of a tile is a multiple of 4", "raise 'threads'"};
    // The host would have to test that no id wraps.
    const auto IsFolded = [&](ArrayRef<size_t> Axes) {
      return Axes.size() > 1 && Axes.front() == Axis;
    };
    if (!Nest.Open.MayRequire &&
        (!std::has_single_bit(How.Unroll) || llvm::any_of(Tile.Axes, IsFolded)))
      return Illegality{Axis, "with one launch for all sizes, the ids of this tile might wrap",
                        "leave out '--single-dispatch'"};
    return std::nullopt;
  }

  Verdict checkRegisters(const Tiling &Tile) const {
    for (const unsigned Side : {0, 1})
      if (Tile.Along[Side].Vector != 1 && Tile.Along[Side].Vector != VectorLanes)
        return Illegality{Tile.Axes[Side].front(), "Shared memory has vectors only of 4",
                          "write 'vector 1' or 'vector 4'"};
    if (Tile.Summed.Threads > 1)
      return refuse("one thread runs all its iterations for an invocation", "write 'threads 1'");
    if (Tile.depth() < VectorLanes)
      return refuse("a K-tile has 4 iterations or more", "raise 'vector'");
    return std::nullopt;
  }

  Verdict checkMatrices(const Tiling &Tile) const {
    const MatrixShape &Shape = Tile.Matrices->Shape;
    for (const auto &[Side, Edge] : {std::pair(0, Shape.N), std::pair(1, Shape.M)})
      if (Tile.Along[Side].Vector != Edge)
        return Illegality{Tile.Axes[Side].front(), "'vector' is the edge of the target's matrices",
                          compose("write 'vector {}'", Edge)};
    const bool Packs = Tile.Summed.Stage == Staging::Fragments;
    if (const uint32_t Least = Shape.K * (Packs ? 2 : 1); Tile.Summed.Vector < Least)
      return refuse(compose("a subgroup takes {} iterations or more at a time", Least),
                    "raise 'vector'");
    if (!Packs)
      return std::nullopt;
    if (!hasFragments(Shape, Device))
      return refuse("the target's lanes do not hold even shares of a matrix",
                    "write 'stage matrices'");
    if (Tile.Summed.Threads * Tile.Summed.Unroll * Tile.Summed.Groups > 1 ||
        !std::has_single_bit(Tile.Along[0].Unroll * Tile.Along[1].Unroll))
      return refuse("fragments take no 'threads', 'unroll' or 'groups' here, and only powers of "
                    "two on the grid",
                    "write 'stage matrices'");
    return std::nullopt;
  }

  /// The code before the loop only computes, so each launch may run it again.
  Verdict checkLaunches(const Tiling &Tile) const {
    const Dependences &Carries = Nest.Product->Summed.Carries;
    const bool Packs = Tile.Summed.Stage == Staging::Fragments;
    if (!Packs && Tile.Summed.Groups == 1)
      return std::nullopt;
    if (!Packs && Carries.Kind != LoopKind::Reduction)
      return refuse("its iterations cannot be shared out, because " +
                        (Carries.Cause.empty() ? "it is no reduction" : Carries.Cause),
                    "write 'groups 1'");
    const char *Fix = Packs ? "write 'stage matrices'" : "write 'groups 1'";
    if (!Nest.Open.MayRequire || Nest.Open.KeepsGrid)
      return refuse("it needs a further launch", Fix);
    if (!Nest.Axes[Tiled].Extent)
      return refuse("the host does not know its length", Fix);
    // A chunk of a nest has a guard, and only a perfect nest is cut at all levels.
    if (const CollapsedLoop &Terms = Nest.Product->Terms;
        !Packs && Terms.isNest() &&
        (Tile.Matrices || Terms.Levels.size() != Nest.Product->Summed.Levels.size()))
      return refuse("a nest is cut into chunks only if it is perfect, and under 'stage tiles'",
                    Fix);
    return std::nullopt;
  }

  Verdict checkResources(const Tiling &Tile) const {
    // The rest of the compiler, and the driver, take about a second for this much code.
    constexpr uint64_t MostNodes = 100'000, MostRuns = 64, MostMatrices = 64;
    const size_t First = Tile.Axes[0].front();
    uint64_t Threads = Tile.Lanes, Elements = Tile.depth();
    for (const AxisSchedule &How : {Tile.Along[0], Tile.Along[1], Tile.Summed})
      Threads *= How.Threads;
    if (Threads > std::min(Device.MaxWorkgroupInvocations, Device.MaxWorkgroupSize[0]))
      return Illegality{First,
                        compose("a workgroup of {} threads is too large for the target", Threads),
                        "lower 'threads'"};
    Elements *= uint64_t{Tile.share(0)} * Tile.Along[0].Threads +
                uint64_t{Tile.share(1)} * Tile.Along[1].Threads;
    const uint64_t Accumulators = uint64_t{Tile.share(0)} * Tile.share(1);
    const uint64_t Nodes = summarize(Nest.Open.Body).Size;
    if (Elements > MostRuns * Threads * Tile.runLength() ||
        (Tile.Matrices ? Tile.Along[0].Unroll * Tile.Along[1].Unroll > MostMatrices
                       : Accumulators * Nodes > MostNodes))
      return Illegality{First, "it makes too many copies of the code",
                        "lower 'unroll', or raise 'threads'"};
    if (const uint64_t Bytes = Tile.sharedBytes(); Bytes > Device.MaxSharedBytes)
      return refuse(compose("it may take {} bytes of Shared memory, and the target has {}", Bytes,
                            Device.MaxSharedBytes),
                    "lower 'vector' or 'unroll'");
    return std::nullopt;
  }

  const LoopNest &Nest;
  const Mapping &Plan;
  const Target &Device;
  size_t Tiled;
};

} // namespace

std::optional<Illegality> findTileIllegality(const LoopNest &Nest, const Mapping &Plan,
                                             const Target &Device) {
  return TileChecker(Nest, Plan, Device).run();
}

} // namespace vyre
