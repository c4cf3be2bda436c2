#include "Choose/Candidates.h"

#include "Broadcast/ChooseBroadcast.h"
#include "Choose/Privatization.h"
#include "Choose/Samples.h"
#include "Contraction/TileChoice.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <bit>
#include <cmath>

namespace vyre {
namespace {

using Factors = SmallVector<uint32_t, 8>;

class Proposer {
public:
  Proposer(LoopNest &Nest, const Profile &Sample, const CostModel &Model, PassContext &Context)
      : Nest(Nest), Sample(Sample), Model(Model), Context(Context),
        Largest(std::bit_floor(std::min(Context.Device.MaxWorkgroupInvocations,
                                        Context.Device.MaxWorkgroupSize[0]))) {}

  std::vector<Mapping> run(bool MayCooperate) {
    All.emplace_back(Nest);
    for (const size_t First : leadingAxes()) {
      const Mapping Base = startingWith(First, /*AbsorbsShortAxes=*/false);
      proposeTiles(Base);
      if (const Mapping Absorbing = startingWith(First, true); Absorbing.copies() > 1)
        proposeTiles(Absorbing);
      if (!MayCooperate)
        continue;
      proposeTransposes(Base);
      for (const SmallVector<size_t> &Shared : sharableAxes()) {
        proposeTeams(Base, Shared);
        proposePacking(Base, Shared);
      }
    }
    if (MayCooperate)
      llvm::append_range(All, proposeBroadcasts(Nest, Sample, Context));
    if (MayCooperate)
      llvm::append_range(All, proposeContractionTiles(Nest, Sample.Extents, Context));
    return std::move(All);
  }

private:
  bool isFixed(Choice Which) const {
    return Context.Chosen && Context.Chosen->fixed().contains(Which);
  }

  /// The values to try, unless `--tune` has fixed one.
  Factors options(Choice Which, const Factors &Usual) const {
    return isFixed(Which) ? Factors{Context.Chosen->fixed().at(Which)} : Usual;
  }

  /// The least stride of an access along an axis, with stores before loads.
  double leastStride(size_t Axis) const {
    double Least = INFINITY;
    for (const AccessProfile &Use : Sample.Accesses)
      if (const double Stride = std::abs(Use.Strides[Axis]); Stride != 0)
        Least = std::min(Least, Stride * (Use.Use.How == MemoryAccess::Kind::Load ? 1.01 : 1));
    return Least;
  }

  double rows() const {
    double Rows = 1;
    for (size_t Axis = 0; Axis < Nest.Open.Grid.size(); ++Axis)
      Rows *= Sample.Extents[Axis];
    return Rows;
  }

  bool isContiguous(size_t Axis) const { return leastStride(Axis) < 2 * VectorLanes; }

  /// A short axis of constant extent, such as the channels of a pixel, can go into each thread.
  bool isShort(size_t Axis) const {
    return asInteger(Nest.Axes[Axis].Extent) && Sample.Extents[Axis] <= 8 && isContiguous(Axis);
  }

  SmallVector<size_t> gridByStride() const {
    SmallVector<size_t> Axes = llvm::to_vector(llvm::seq(Nest.Open.Grid.size()));
    std::ranges::stable_sort(Axes, {}, [&](size_t Axis) { return leastStride(Axis); });
    return Axes;
  }

  SmallVector<size_t> leadingAxes() const {
    constexpr size_t MostTried = 3;
    const SmallVector<size_t> Sorted = gridByStride();
    SmallVector<size_t> Axes = {Sorted.front()};
    for (const size_t Axis : llvm::drop_begin(Sorted))
      if (Axes.size() < MostTried && (isContiguous(Axis) || isShort(Axes.back())))
        Axes.push_back(Axis);
    return Axes;
  }

  Mapping startingWith(size_t First, bool AbsorbsShortAxes) const {
    Mapping Plan(Nest);
    const SmallVector<size_t> Sorted = gridByStride();
    for (const size_t Axis : llvm::reverse(Sorted)) {
      Plan.moveToFront(Axis);
      if (AbsorbsShortAxes && Axis != First && isShort(Axis))
        Plan.Axes[Axis].Unroll = Sample.Extents[Axis];
    }
    Plan.moveToFront(First);
    return Plan;
  }

  Factors vectorsAlong(size_t Axis) const {
    return isContiguous(Axis) && Sample.Extents[Axis] >= VectorLanes ? Factors{VectorLanes, 1}
                                                                     : Factors{1};
  }

  /// Register tiles, with the innermost loops unrolled or not.
  void proposeTiles(Mapping Plan) {
    const size_t First = Plan.firstGridAxis();
    Plan.Axes[First].Threads =
        std::min(options(Choice::Workgroup, {usualThreads(Nest.Open.Atomics)}).front(), Largest);
    const uint32_t Absorbed = Plan.copies();
    // An append keeps its values in registers until its workgroup has found their places.
    const bool Appends = summarize(Nest.Open.Body).has(Effect::Atomic) &&
                         llvm::any_of(Sample.Accesses, [](const AccessProfile &Use) {
                           return Use.IsGather && Use.Use.How == MemoryAccess::Kind::Store;
                         });
    const Factors Unrolls = options(Choice::Packs, Appends ? Factors{1, 2} : Factors{1, 2, 4, 8});
    // A tie goes to the earlier one, and copies along an outer axis share more of their indices.
    const auto Leading = ArrayRef(Plan.Order).take_front(std::min<size_t>(Plan.GridAxes, 4));
    for (const uint32_t Vector : vectorsAlong(First))
      for (const size_t Axis : llvm::reverse(Leading))
        for (const uint32_t Unroll : Unrolls) {
          Mapping Tiled = Plan;
          Tiled.Axes[First].Vector = Vector;
          const bool IsRepeated = Unroll == 1 && Axis != First;
          if (IsRepeated || std::exchange(Tiled.Axes[Axis].Unroll, Unroll) > 1 ||
              Absorbed * Vector * Unroll > (Model.hasHalo() ? 16 : 32) || !isCompact(Tiled))
            continue;
          All.push_back(Tiled);
          proposeUnrolling(Tiled);
        }
  }

  void proposeWholeRows(Mapping Plan) {
    for (const Loop &Each : Nest.Loops) {
      const std::optional<Int128> Length = asInteger(Each.site()->end());
      if (!Length || Length < 2 || Length > LongestUnrolledRow || Each.Parent)
        return;
      AxisSchedule &How = Plan.Axes[Each.Axis];
      How.Vector = *Length % VectorLanes == 0 ? vectorsAlong(Each.Axis).front() : 1;
      How.Unroll = *Length / How.Vector;
    }
    if (isCompact(Plan))
      All.push_back(Plan);
  }

  void proposeUnrolling(const Mapping &Plan) {
    if (!Nest.Loops.empty() && Plan.copies() == 1)
      proposeWholeRows(Plan);
    for (const uint32_t Iterations : {4, 8, 16, 32}) {
      Mapping Unrolled = Plan;
      for (const Loop &Each : Nest.Loops) {
        AxisSchedule &How = Unrolled.Axes[Each.Axis];
        if (!Nest.holdsLoop(Each.site()) || summarize(Each.site()->body()).has(Effect::Loops) ||
            Sample.Extents[Each.Axis] < 2 * Iterations)
          continue;
        How.Vector = vectorsAlong(Each.Axis).front();
        How.Unroll = Iterations / How.Vector;
      }
      const auto IsSplit = [&](const Loop &Each) { return Unrolled.Axes[Each.Axis].isSplit(); };
      if (llvm::any_of(Nest.Loops, IsSplit) && Plan.copies() * Iterations <= 64 &&
          isCompact(Unrolled))
        All.push_back(Unrolled);
    }
  }

  /// More code than this costs more in compile time and in the instruction cache than it saves.
  bool isCompact(const Mapping &Plan) const {
    constexpr double MostOperations = 1200;
    double Operations = Sample.Operations.lookup(nullptr);
    for (const Loop &Each : Nest.Loops) {
      double Copies = 1;
      for (const Loop *Level = &Each; Level; Level = Level->Parent)
        Copies *= Plan.Axes[Level->Axis].Vector * Plan.Axes[Level->Axis].Unroll;
      Operations += Copies * Sample.Operations.lookup(&Each);
    }
    return Operations * Plan.copies() <= MostOperations ||
           (Plan.copies() == 1 && Nest.Loops.empty());
  }

  void proposeTransposes(const Mapping &Base) {
    const size_t First = Base.firstGridAxis();
    for (size_t Staged = 0; Staged < Base.GridAxes; ++Staged) {
      if (Staged == First || !isContiguous(Staged) || Nest.findTransposed(Staged, First).empty())
        continue;
      // With vectors, an edge of 64 takes a tenth longer than one of 32.
      for (const uint32_t Vector : {VectorLanes, 1U})
        for (const uint32_t Edge :
             options(Choice::TransposeTile, Vector > 1 ? Factors{32} : Factors{32, 64}))
          for (const uint32_t Size : options(Choice::Workgroup, {128, 256, 512})) {
            Mapping Plan = Base;
            const uint32_t Along = Edge / Vector;
            const uint32_t Across = std::clamp(std::min(Size, Largest) / Along, 1U, Along);
            Plan.Axes[First] = {Plan.Axes[First].Name, Along, Vector};
            Plan.Axes[Staged] = {Plan.Axes[Staged].Name, Across, Vector,
                                 Along / Across,         1,      Staging::Shared};
            if (Plan.copies() <= 32 && isCompact(Plan))
              All.push_back(Plan);
          }
    }
  }

  /// The sets of loop axes that a team might share: all those at one depth that allow it.
  SmallVector<SmallVector<size_t>> sharableAxes() const {
    SmallVector<SmallVector<size_t>> ByDepth;
    for (auto [Axis, Each] : llvm::enumerate(Nest.Axes)) {
      const Loop *Model = Each.isGrid() ? nullptr : Each.Loops.front();
      if (!Model || !Nest.holdsLoop(Model->site()) ||
          (Model->Carries.Kind == LoopKind::Serial && !Model->Staged))
        continue;
      size_t Depth = 0;
      for (const Loop *Outer = Model->Parent; Outer; Outer = Outer->Parent)
        ++Depth;
      ByDepth.resize(std::max(ByDepth.size(), Depth + 1));
      ByDepth[Depth].push_back(Axis);
    }
    llvm::erase_if(ByDepth, [](ArrayRef<size_t> Axes) { return Axes.empty(); });
    return ByDepth;
  }

  bool isSerial(size_t Axis) const {
    return llvm::any_of(Nest.Axes[Axis].Loops,
                        [](const Loop *Each) { return Each->Carries.Kind == LoopKind::Serial; });
  }

  void proposeTeams(const Mapping &Base, ArrayRef<size_t> Shared) {
    const size_t First = Base.firstGridAxis();
    const size_t Longest = *llvm::max_element(Shared, [&](size_t Left, size_t Right) {
      return Model.iterationsOf(Left) < Model.iterationsOf(Right);
    });
    const double Length = Model.iterationsOf(Longest);
    const size_t Innermost = Nest.loopAt(Nest.Axes[Longest].Loops.front()->Levels.back())->Axis;
    const bool WalksRows = isContiguous(Innermost) || !isContiguous(First);
    const bool WalksColumns =
        isContiguous(First) && Sample.Extents[First] >= 4 &&
        llvm::any_of(Sample.Accesses, [&](const AccessProfile &Use) {
          return Use.Within && Use.Strides[First] != 0 && std::abs(Use.Strides[First]) < 8;
        });
    for (uint32_t Team = 1; Team <= Largest && Team < 2 * Length; Team *= 2)
      for (const uint32_t Size : options(Choice::Workgroup, {128, 256, 512, 1024})) {
        // Teams without a row would only idle, unless the loop is too short for a workgroup.
        const bool Idles = double(Size) / Team >= 2 * rows() && Length >= Largest;
        if (Size > Largest || Team > Size || Idles)
          continue;
        Mapping Plan = Base;
        Plan.Axes[First].Threads = Size / Team;
        for (const uint32_t Vector :
             WalksColumns &&Size / Team >= 4 ? vectorsAlong(First) : Factors()) {
          Plan.Axes[First].Vector = Vector;
          proposeShares(Plan, Shared, Team, Length, {isSerial(Longest) ? VectorLanes : 1});
        }
        Plan.Axes[First].Vector = 1;
        Plan.moveToFront(Longest);
        if (WalksRows && Team > 1 && (Size <= 256 || Team == Size || isSerial(Longest)))
          proposeShares(Plan, Shared, Team, Length, vectorsAlong(Innermost));
      }
  }

  /// The vectors that each thread may take in a step.
  Factors unrollsFor(const Mapping &Plan, uint32_t Team, uint32_t Vector, double Length) const {
    constexpr uint32_t MostUnrolled = 16;
    const uint32_t Least = Vector * Plan.copies();
    Factors Unrolls;
    for (const uint32_t Elements :
         options(Choice::RowShare, Team > 1 ? Factors{4, 8, 16, 32} : Factors{16, 32, 64})) {
      const uint32_t Unroll = options(Choice::Packs, {std::max(Elements / Least, 1U)}).front();
      if (Unroll <= MostUnrolled && !llvm::is_contained(Unrolls, Unroll) &&
          (Elements <= 4 ||
           (Team * Vector * Unroll < 2 * Length && (Elements >= 2 * Least || Elements == Least))))
        Unrolls.push_back(Unroll);
    }
    // One step that just holds a row leaves no register idle.
    const double Exact = std::ceil(Length / (Team * Vector));
    if (Team > 1 && Plan.copies() == 1 && Exact <= MostUnrolled && !isFixed(Choice::RowShare) &&
        !isFixed(Choice::Packs) && !llvm::is_contained(Unrolls, Exact))
      Unrolls.push_back(static_cast<uint32_t>(Exact));
    return Unrolls;
  }

  /// The elements that each thread takes in a step, and the workgroups that share a loop.
  void proposeShares(Mapping Plan, ArrayRef<size_t> Shared, uint32_t Team, double Length,
                     const Factors &Vectors) {
    for (const uint32_t Vector : Vectors)
      for (const uint32_t Unroll : unrollsFor(Plan, Team, Vector, Length)) {
        for (const size_t Axis : Shared)
          Plan.Axes[Axis] = {Plan.Axes[Axis].Name,
                             Team,
                             Vector,
                             Unroll,
                             1,
                             isSerial(Axis) ? Staging::Shared : Staging::None};
        if (!isCompact(Plan))
          continue;
        if (Team > 1)
          All.push_back(Plan);
        proposeGroups(Plan, Shared, rows() * Team / Plan.copies(), Length);
      }
  }

  /// Enough workgroups to fill the device once or several times.
  void proposeGroups(Mapping Plan, ArrayRef<size_t> Shared, double Threads, double Length) {
    if (Plan.workgroupSize() != std::min(options(Choice::Workgroup, {256}).front(), Largest) ||
        llvm::any_of(Shared, [&](size_t Axis) { return isSerial(Axis); }))
      return;
    const uint32_t Span = Plan.Axes[Shared.front()].span();
    const Loop &Split = *Nest.Axes[Shared.front()].Loops.front();
    const double Most =
        std::min(Split.Levels.size() > 1 ? Sample.Extents[Split.Axis] : Length / Span, 4096.0);
    for (const double PerUnit : {2048, 8192}) {
      const double Wanted = std::min(PerUnit * Context.Device.likelyComputeUnits() /
                                         std::max<double>(Threads, Plan.workgroupSize()),
                                     Most);
      if (Wanted < 2 || Plan.groups() == std::bit_floor(static_cast<uint32_t>(Wanted)))
        continue;
      for (const size_t Axis : Shared)
        Plan.Axes[Axis].Groups = std::bit_floor(static_cast<uint32_t>(Wanted));
      All.push_back(Plan);
    }
  }

  void proposePacking(Mapping Plan, ArrayRef<size_t> Shared) {
    Plan.Axes[Plan.firstGridAxis()].Threads =
        std::min(options(Choice::Workgroup, {256}).front(), Largest);
    for (const uint32_t Unroll : options(Choice::Packs, {4, 8})) {
      for (const size_t Axis : Shared)
        if (Sample.IsRagged[Axis])
          Plan.Axes[Axis] = {Plan.Axes[Axis].Name, 1, 1, Unroll, 1, Staging::Packed};
      if (Plan.isCooperative())
        All.push_back(Plan);
    }
  }

  LoopNest &Nest;
  const Profile &Sample;
  const CostModel &Model;
  PassContext &Context;
  /// The largest workgroup.
  uint32_t Largest;
  std::vector<Mapping> All;
};

} // namespace

std::vector<Mapping> proposeMappings(LoopNest &Nest, const Profile &Sample, const CostModel &Model,
                                     bool MayCooperate, PassContext &Context) {
  return Proposer(Nest, Sample, Model, Context).run(MayCooperate);
}

void reportChoices(const Mapping &Plan, PassContext &Context) {
  if (keepsWindow(Plan.Axes))
    return;
  Context.choose(Choice::Workgroup, Plan.workgroupSize());
  const auto *Shared =
      llvm::find_if(Plan.Order, [&](size_t Axis) { return Plan.isCooperative(Axis); });
  if (const std::optional<size_t> Staged = Plan.transposedAxis())
    Context.choose(Choice::TransposeTile, Plan.Axes[*Staged].span());
  else if (Shared != Plan.Order.end() && Plan.Axes[*Shared].Stage != Staging::Packed)
    Context.choose(Choice::RowShare, std::bit_ceil(Plan.Axes[*Shared].copies() * Plan.copies()));
  else
    Context.choose(Choice::Packs,
                   std::bit_floor(Plan.copies() / Plan.Axes[Plan.firstGridAxis()].Vector));
}

Mapping drawMapping(const LoopNest &Nest, std::mt19937_64 &Random) {
  const auto Pick = [&](std::initializer_list<uint32_t> Among) {
    return Among.begin()[Random() % Among.size()];
  };
  if (Nest.Product && Random() % 2 == 0)
    return drawContractionTile(Nest, Random);
  Mapping Plan(Nest);
  for (size_t Count = Plan.Order.size(); Count > 0; --Count)
    Plan.moveToFront(Random() % Plan.Order.size());
  const uint32_t Team = Pick({1, 1, 2, 4, 8, 16, 32, 64, 128});
  const uint32_t Groups = Pick({1, 1, 1, 1, 2, 3, 8});
  const size_t First = Plan.firstGridAxis();
  Plan.Axes[First].Threads = std::max(Pick({2, 8, 32, 64, 128}) / Team, 1U);
  for (auto [Axis, How] : llvm::enumerate(Plan.Axes)) {
    const bool IsGrid = Axis < Plan.GridAxes;
    if (Random() % 3 == 0 || (IsGrid && !Nest.Loops.empty() && Random() % 2 == 0))
      continue;
    How.Vector = Pick({1, 1, 2, 2, 4, 4, 4, 4, 8});
    How.Unroll = Pick({1, 1, 2, 3, 4});
    if (IsGrid && Axis != First && Random() % 2 == 0)
      How = {How.Name, Pick({2, 4}), How.Vector, Pick({1, 2}), 1, Staging::Shared};
    else if (!IsGrid && Team == 1 && Random() % 2 == 0)
      How = {How.Name, 1, 1, How.Unroll, 1, Staging::Packed};
    else if (!IsGrid)
      How = {How.Name, Team, How.Vector, How.Unroll, Groups, static_cast<Staging>(Pick({0, 1}))};
  }
  return Plan;
}

} // namespace vyre
