#include "Choose/CostModel.h"

#include "Broadcast/ChooseBroadcast.h"
#include "Choose/ComputeUnit.h"
#include "Contraction/TileChoice.h"
#include "Convolution/Halo.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace vyre {
namespace {

// Constants with no source of their own are fitted to 5,700 timed mappings of 170 kernels.

/// The threads of a staged loop wait for its consumers.
constexpr double IssuesPerCycle = 3.7, StagedIssuesPerCycle = 2.2;
/// The rows in flight, for each unit, of which the second-level cache keeps half until they are
/// read again.
constexpr double KeptCacheBytes = 290 << 10;
/// What loads can count on of the first-level cache, and the lines that it looks up in a cycle.
constexpr double NearCacheBytes = 100 << 10, LinesPerCycle = 2;
/// In cycles: a load from DRAM and one from a cache, and a barrier.
constexpr double MemoryLatency = 1000, CachedLatency = 40, BarrierLatency = 130;
/// Likewise an instruction that waits for the one before, and from the end of one workgroup until
/// the next has its first load under way.
constexpr double ChainLatency = 4.5, StartLatency = 200;
/// Starting a workgroup: 2^28 additions take 2.52 ms in workgroups of 64.
constexpr double WorkgroupMicroseconds = 0.0006;
/// The bytes of DRAM's time that the ends of a contiguous run cost, and those of stores that do not
/// fill whole pairs of sectors.
constexpr double BytesPerRun = 14, BytesPerRaggedRun = 42;
/// Likewise where one subgroup's store ends inside a sector.
constexpr double BytesPerSplitSector = 6;
/// The share of a halo that two neighbouring workgroups both fetch from DRAM.
constexpr double MissedHalo = 0.04;
/// A sector's cycles in the second-level cache, if it is loaded, stored, and stored by one thread.
constexpr double PerLoadedSector = 0.85, PerStoredSector = 1, PerLoneSector = 1.8;

} // namespace

double Cost::total() const {
  // The parts overlap, but not perfectly.
  const auto Fourth = [](double Time) { return Time * Time * Time * Time; };
  const double Busy = std::sqrt(std::sqrt(Fourth(Dram) + Fourth(Cache) + Fourth(LoadStore) +
                                          Fourth(Issue) + Fourth(Latency)));
  return Launches + Busy * (1 + Stalls);
}

CostModel::CostModel(LoopNest &Nest, const Profile &Sample, const Target &Device)
    : Nest(Nest), Sample(Sample), Device(Device), Streams(findStreams(Sample)) {}

bool CostModel::hasHalo() const {
  return llvm::any_of(Streams, [](const AccessStream &Each) {
    return !Each.First->isStore() && Each.Offsets.size() > 2;
  });
}

class CostModel::Estimator : ThreadLayout {
public:
  Estimator(const CostModel &Model, const Mapping &Plan)
      : ThreadLayout(Model.Nest, Model.Sample, Model.Streams, Plan, Model.Device),
        Device(Model.Device), Units(Model.Device.likelyComputeUnits()) {
    Result.Threads = double(Team) * Plan.groups();
    for (size_t Axis = 0; Axis < Plan.GridAxes; ++Axis)
      Result.Threads *= placesAlong(Axis);
    Groups = std::ceil(Result.Threads / Size);
  }

  Cost run() {
    for (const AccessStream &Each : Streams)
      addStream(Each);
    addRegion(nullptr);
    for (const Loop &Each : Nest.Loops)
      addRegion(&Each);

    constexpr double Scratch = 16;
    const double Registers = std::min(Scratch + InFlight + HeldWords + localWords(), 255.0);
    const double Resident =
        unit::residentWorkgroups(Size, Registers, double(sharedBytesOf(Nest, Plan, Device) + 1024));
    const double Spills =
        std::max((Scratch + InFlight + HeldWords) / std::min(255.0, unit::Registers / Size), 1.0);
    addDram(std::min(Resident * Units, Groups));
    // The busiest unit has a whole number of workgroups.
    const double PerUnit = std::ceil(Groups / Units);
    const double Warps = PerUnit * std::ceil(Size / unit::WarpThreads);
    const auto Time = [&](double Cycles) {
      return Cycles * Spills * Spills / unit::CyclesPerMicrosecond;
    };
    Result.Cache = Time((CacheCycles + cyclesOfMisses(std::min(Resident, PerUnit))) * Warps);
    Result.LoadStore = Time(Wavefronts * Warps);
    const auto IsStaged = [&](const Loop &Each) {
      return Plan.Axes[Each.Axis].Stage == Staging::Shared;
    };
    const double Issues =
        llvm::any_of(Nest.Loops, IsStaged) ? StagedIssuesPerCycle : IssuesPerCycle;
    Result.Issue = std::max(Time(Instructions * Warps / Issues), Groups * WorkgroupMicroseconds);
    const double Waves = PerUnit / Resident;
    Result.Latency = Time(Latency * (Waves < 4 ? std::ceil(Waves) : Waves + 0.5) + Straggler);
    // Few long workgroups leave a unit half empty at their start and their end.
    Result.Stalls = stallsOfStaging() + stallsOfCopies() + (Nest.Loops.empty() ? 0 : 0.2 / PerUnit);
    const auto IsSplit = [&](const Loop &Each) { return Plan.Axes[Each.Axis].Groups > 1; };
    Result.Launches = unit::LaunchMicroseconds * (1 + 1.5 * llvm::count_if(Nest.Loops, IsSplit));
    return Result;
  }

private:
  void addStream(const AccessStream &Each) {
    const AccessProfile &Use = *Each.First;
    // A small table is privatized in Shared memory.
    const bool IsPrivatized =
        Use.Use.How == MemoryAccess::Kind::Atomic && Use.BufferBytes <= 16 << 10;
    if (IsPrivatized)
      return addTableUpdates(Each);
    if (Each.Rereads && isKept(Each))
      return;
    const auto [Count, Lanes] = countAccesses(Each);
    Widths[&Each] = Lanes * Use.elementBytes();
    const double Steps = runsOf(Use.Within).first;
    MemoryFootprint OfWarp(Use.elementBytes());
    addThreads(OfWarp.add(std::ceil(Lanes), 1), Use, unit::WarpThreads);
    const double Ideal =
        std::ceil(unit::WarpThreads * Lanes * Use.elementBytes() / unit::LineBytes);
    const double Lines = std::max(Ideal, std::min(OfWarp.touches(unit::LineBytes),
                                                  std::ceil(Use.BufferBytes / unit::LineBytes)));
    const double Cycles = Use.isStore() ? Lines : Ideal + (Lines - Ideal) / LinesPerCycle;
    Wavefronts += Steps * Count * (Cycles + (isTransposed(Use) ? 2 * Lanes : 0));
    Instructions += Steps * Count * (3 + (isTransposed(Use) ? 2 * Lanes : 0));
    if (const double Lost = Steps * Count * (Lines - Ideal); Lost > MostLost && !Use.IsGather) {
      MostLost = Lost;
      Result.Scattered = Use.Use;
      Result.Waste = Lines / Ideal;
    }
    if (Use.isStore())
      return addStores(Use, OfWarp, Steps * Count, Lanes);

    const double Words = Count * std::ceil(Lanes * Use.elementBytes() / 4);
    (Each.IsReread && isKept(Each) ? HeldWords : Loaded[Use.Within]) += Words;
    Rounds[Use.Within] = std::max(Rounds.lookup(Use.Within), Use.IsGather ? 2.0 : 1.0);
    if (Each.Bytes < NearCacheBytes)
      return;
    // The first-level cache serves what a subgroup has touched lately.
    forEachCopyDimension(Use, [&](uint32_t Copies, double Stride) { OfWarp.add(Copies, Stride); });
    const double Recent = Use.Within ? std::min(Steps, 8.0) : 1;
    if (Use.Within)
      OfWarp.add(Recent, Use.Strides[Use.Within->Axis] * Splits[Use.Within->Axis].How->span());
    const double Sectors = std::min(OfWarp.touches(unit::SectorBytes) * haloOf(Each),
                                    Recent * Count * unit::WarpThreads);
    CacheCycles += Steps / Recent * PerLoadedSector * Sectors;
    if (Lines > 4 * Ideal && !Use.IsGather) {
      OwnLines += Lines;
      MissCycles += Steps * Count * Lines * PerLoadedSector;
    }
  }

  /// Nothing gathers stores on their way.
  void addStores(const AccessProfile &Use, MemoryFootprint &OfWarp, double Count, double Lanes) {
    const double Sectors = OfWarp.touches(unit::SectorBytes);
    const bool IsPartial =
        Sectors * unit::SectorBytes > 1.5 * unit::WarpThreads * Lanes * Use.elementBytes();
    CacheCycles += Count * Sectors *
                   (IsPartial && Sectors >= unit::WarpThreads ? PerLoneSector : PerStoredSector);
    if (!IsPartial && splitsSectors(Use))
      SplitBytes += Count * OfWarp.runs(unit::SectorBytes).first * BytesPerSplitSector;
  }

  /// Threads take turns at a bank, and a float is added by a loop of compare-and-exchange.
  void addTableUpdates(const AccessStream &Each) {
    // That of 32 random words.
    constexpr double UsualConflicts = 3.2;
    const AccessProfile &Use = *Each.First;
    const auto IsMoving = [](double Stride) { return Stride != 0; };
    if (!Use.IsGather && Use.Strides[First] == 0 &&
        llvm::none_of(llvm::drop_begin(Use.Strides, Plan.GridAxes), IsMoving))
      return;
    MemoryFootprint OfWarp(Use.elementBytes());
    addThreads(OfWarp, Use, unit::WarpThreads);
    const double Conflicts =
        Use.IsGather && !Use.GathersRows ? UsualConflicts : unit::WarpThreads / OfWarp.banks();
    const auto [Steps, Copies] = runsOf(Use.Within);
    const double Updates = Steps * Copies * double(Each.Offsets.size());
    Wavefronts += Updates * Conflicts * (Use.Use.Place.Target->Ty.isFloat() ? 6 : 0.5);
    // Workgroups that do not stride over the grid each clear and empty a table for little work.
    const double Entries = Plan.setsWorkgroup() ? Use.BufferBytes / Use.elementBytes() / Size : 0;
    Instructions += 3 * Updates + 20 * Entries;
    CacheCycles += 8 * Entries;
  }

  void addDram(double ResidentGroups) {
    double Bytes = SplitBytes * Groups * std::ceil(Size / unit::WarpThreads);
    for (const AccessStream &Each : Streams) {
      const AccessProfile &Use = *Each.First;
      if (Each.Rereads) {
        const double Crowding = Each.Bytes * ResidentGroups / Groups / (KeptCacheBytes * Units);
        Bytes += isKept(Each)        ? 0
                 : Plan.groups() > 1 ? Each.Bytes
                                     : Each.Bytes / (1 + std::pow(Crowding, -5));
        continue;
      }
      MemoryFootprint OfGroup(Use.elementBytes());
      addThreads(OfGroup, Use, Size);
      forEachCopyDimension(Use,
                           [&](uint32_t Copies, double Stride) { OfGroup.add(Copies, Stride); });
      const double Run = std::max(OfGroup.runs(unit::SectorBytes).second, unit::SectorBytes);
      const bool IsRagged = Use.isStore() && (Run < 2 * unit::SectorBytes || splitsSectors(Use));
      const double Ends = (IsRagged ? BytesPerRaggedRun : BytesPerRun) / Run;
      const bool IsScanned = Use.Within && !Use.isStore() &&
                             Plan.Axes[Use.Within->Axis].Groups > 1 &&
                             Use.Within->Carries.Kind == LoopKind::Scan;
      // Narrow accesses keep fewer bytes under way. A transpose by scalars keeps 0.8 of its speed.
      const double Narrow = Widths.contains(&Each) ? 0.5 / std::min(Widths.lookup(&Each), 16.0) : 0;
      Bytes += Each.Bytes * (1 + Ends + Narrow + MissedHalo * rereadOf(Each)) * (IsScanned ? 2 : 1);
    }
    // Partial results are written, and read again.
    if (Plan.groups() > 1)
      Bytes += 16 * Result.Threads / Team * Plan.copies();
    Result.Dram = Bytes / (Units * unit::DramBytesPerCycle * unit::CyclesPerMicrosecond);
  }

  /// The rows that a thread of a stencil loads beyond its own, as a share of those.
  double rereadOf(const AccessStream &Each) const {
    // An input may have a margin that its result lacks.
    const auto IsNear = [](double One, double Other) {
      return std::abs(One - Other) <= std::abs(Other) / 4;
    };
    const auto IsResult = [&](const AccessStream &Other) {
      return Other.First->isStore() &&
             std::ranges::equal(Each.First->Strides, Other.First->Strides, IsNear);
    };
    const bool IsStencil = !Each.First->isStore() && Each.Offsets.size() > 2 &&
                           Nest.Loops.empty() && llvm::any_of(Streams, IsResult);
    return IsStencil ? haloOf(Each) - 1 : 0;
  }

  /// The lines that threads walk on their own crowd each other out of the first-level cache.
  double cyclesOfMisses(double ResidentGroups) const {
    const double Crowding =
        OwnLines * unit::LineBytes * ResidentGroups * Size / unit::WarpThreads / NearCacheBytes;
    return 0.2 * MissCycles * Crowding / (1 + Crowding);
  }

  /// While a few threads drain a staged tile the others wait, and large tiles leave few other
  /// workgroups to run meanwhile.
  double stallsOfStaging() const {
    double Tile = 0;
    for (const Loop &Each : Nest.Loops)
      if (const AxisSchedule &How = Plan.Axes[Each.Axis]; How.Stage == Staging::Shared)
        Tile = std::max(Tile, Size * Plan.copies() * How.Vector * How.Unroll);
    if (Tile == 0)
      return 0;
    // Teams that walk columns drain with whole subgroups.
    const double Free = Plan.teamComesFirst() ? 1024 : 2800;
    // With one vector under way for each thread, a sum of rows takes 0.147 ms for 0.106.
    const double Shallow = InFlight < 2 * VectorLanes ? 0.11 : 0;
    return Shallow + 0.14 * std::log2(std::max(Tile / Free, 1.0)) +
           0.05 * std::log2(std::max(Size / 256, 1.0));
  }

  double stallsOfCopies() const {
    // A tree loads nothing while it combines a step.
    const auto IsTree = [](const Loop &Each) { return Each.Carries.Tree != nullptr; };
    if (Plan.groups() > 1 && llvm::any_of(Nest.Loops, IsTree))
      return 5 / std::max(InFlight, 4.0);
    // A permutation with one word under way for each thread takes 0.255 ms, and 0.235 with two.
    if (Nest.Loops.empty() && InFlight == 1)
      return 0.05;
    const AxisSchedule &How = Plan.Axes[First];
    if (!Nest.Loops.empty() || Plan.GridAxes == 1 || How.Vector == 1)
      return 0;
    // Four vectors along a row take 0.163 ms to resize an image, and four rows take 0.127.
    return stallsOfMisalignment() + (How.Unroll >= 4 ? 0.05 : 0);
  }

  /// Where rows are misaligned, the vectors of a stencil move scalars. Words then meet in the banks
  /// of the cache: a 3x3 blur takes 0.66 ms in vectors, and 0.63 in columns. Bytes make long code:
  /// a 3x3 median takes 0.32 ms on four rows, and 0.30 on two.
  double stallsOfMisalignment() const {
    const auto IsMisaligned = [&](const AccessStream &Each) { return !isAligned(*Each.First); };
    double Stalls = 0;
    for (const AccessStream &Each : Streams) {
      if (rereadOf(Each) <= 0)
        continue;
      if (Each.First->elementBytes() >= 4 && IsMisaligned(Each))
        return 0.15;
      if (Each.First->elementBytes() < 4 && llvm::any_of(Streams, IsMisaligned))
        Stalls = 0.004 * Plan.copies();
    }
    return Stalls;
  }

  double localWords() const {
    double Words = 0;
    for (const Buffer *Memory : declaredBuffers(Nest.Open.Body, BufferKind::Local))
      Words += double(Memory->constantLength().value_or(0) * Memory->Ty.bytes()) / 4;
    return Words * Plan.copies();
  }

  void addRegion(const Loop *Within) {
    const auto [Steps, Copies] = runsOf(Within);
    const double Own = Steps * (Copies * Sample.Operations.lookup(Within) +
                                (Within ? 2 : 20 + 6.0 * Plan.GridAxes));
    Instructions += Own;
    InFlight = std::max(InFlight,
                        Loaded.lookup(Within) +
                            (Within ? double(Within->Carries.Carried.size() * Plan.copies()) : 0));
    // The driver overlaps a few iterations of a loop that nothing has unrolled.
    const bool IsRolled = Within && !Splits[Within->Axis].How->isSplit();
    Latency += 5 * Own + Steps * Rounds.lookup(Within) * MemoryLatency / (IsRolled ? 3 : 1);
    if (!Within)
      return;
    // One row of a skewed distribution may be very much longer than the mean. Under a power law the
    // longest grows about as the root of all rows' iterations.
    if (Sample.IsRagged[Within->Axis] && !isPacked(Within->Axis) && Rounds.lookup(Within) > 0) {
      Latency += Steps * MemoryLatency * 4;
      const Split &Along = Splits[Within->Axis];
      if (Plan.GridAxes == 1)
        Straggler += 2 * std::sqrt(Splits[First].Extent * Along.Extent) / Along.How->span() /
                     Along.How->Groups * Rounds.lookup(Within) * MemoryLatency;
    }
    // Each chunk of a later launch combines the totals of the others first.
    const AxisSchedule &How = *Splits[Within->Axis].How;
    if (How.Groups > 1 && (Within->Carries.Kind == LoopKind::Scan || Within != &Nest.Loops.back()))
      Latency += How.Groups / (Team * 8) * MemoryLatency;
    if (Plan.isCooperative(Within->Axis))
      addCooperation(*Within, Steps);
  }

  void addCooperation(const Loop &Shared, double Steps) {
    const AxisSchedule &How = Plan.Axes[Shared.Axis];
    const double Iterations =
        runsOf(Shared.Parent).first * vyre::iterationsOf(Nest, Sample, Shared.Axis);
    if (Shared.Levels.size() > 1)
      Steps = std::ceil(Iterations / How.Groups / How.span());
    if (How.Stage == Staging::Packed) {
      Wavefronts += Iterations * 4;
      Instructions += Iterations * 20;
      const double Chain =
          std::min(vyre::iterationsOf(Nest, Sample, Shared.Axis), Size * How.Unroll);
      Latency += Steps * (2 * BarrierLatency + Chain * ChainLatency);
    } else if (Shared.Staged) {
      const double Core = operationsIn(Shared.Staged->Core);
      const double Values = double(Shared.Staged->Terms.size() + Shared.Staged->Results.size());
      const double Consumers = std::ceil(Size / Team * Plan.copies() / unit::WarpThreads) /
                               std::ceil(Size / unit::WarpThreads);
      Wavefronts += 3.3 * Steps * How.Vector * How.Unroll * Plan.copies() * Values +
                    Iterations * Values / 4 * Consumers;
      Instructions += Iterations * (Core + Values / 4) * Consumers;
      // The loads of the next step are under way meanwhile.
      const double Chain = Iterations * (std::max(ChainLatency, 2 * (Core + Values / 4)) +
                                         CachedLatency * Shared.Staged->InCore.size());
      const double Hidden = Splits[Shared.Axis].IsHeld ? 0 : std::min(Chain, Steps * MemoryLatency);
      Latency += Chain - Hidden + (2 * Steps + 3) * BarrierLatency;
    } else if (!Shared.Carries.Carried.empty()) {
      const bool InEachStep = Shared.Carries.Kind == LoopKind::Scan || Shared.Carries.Tree;
      if (Shared.Carries.isSearch() && !Splits[Shared.Axis].IsHeld) {
        Instructions += Steps * 50;
        Latency += Steps * 6 * BarrierLatency;
      }
      const double Times = InEachStep ? Steps : runsOf(Shared.Parent).first;
      const double Values =
          double(Shared.Carries.Carried.size() + 2 * Shared.Carries.Selections.size()) *
          Plan.copies() * (InEachStep ? How.Unroll : 1);
      const double Shuffles = std::log2(std::min<double>(
          Team,
          unit::WarpThreads /
              (Plan.teamComesFirst() ? 1 : std::min<double>(Size / Team, unit::WarpThreads))));
      const double ThroughMemory = std::ceil((std::log2(Team) - Shuffles) / 3);
      Wavefronts += Times * Values * (Shuffles + 8 * ThroughMemory);
      Instructions += Times * Values * (3.5 * Shuffles + 20 * ThroughMemory);
      Latency += Times * (30 * Shuffles + 3 * BarrierLatency * ThroughMemory);
      if (Shared.Carries.Tree)
        Instructions += Steps * Plan.copies() * 3 * std::log2(Steps + 1);
    }
  }

  const Target &Device;
  double Units, Groups;

  /// What one subgroup spends, and the cycles that it takes with the unit to itself.
  double Wavefronts = 0, Instructions = 0, CacheCycles = 0, SplitBytes = 0, Latency = StartLatency;
  /// The cycles for which the longest ragged row keeps the launch from ending.
  double Straggler = 0;
  /// The words that a thread has under way in each loop, and its loads that wait for each other.
  llvm::SmallDenseMap<const Loop *, double> Loaded, Rounds;
  /// The bytes that a thread moves with one instruction of each stream.
  llvm::SmallDenseMap<const AccessStream *, double, 8> Widths;
  /// The lines that a subgroup walks at once, and what it would cost to lose them after each load.
  double OwnLines = 0, MissCycles = 0;
  double InFlight = 0, HeldWords = 0, MostLost = 0;
  Cost Result;
};

SmallVector<const AccessProfile *> CostModel::vectorAccesses(const Mapping &Plan) const {
  const ThreadLayout Mapped(Nest, Sample, Streams, Plan, Device);
  SmallVector<const AccessProfile *> Found;
  for (const AccessStream &Each : Streams)
    if (Mapped.movesVectors(Each)) {
      Found.push_back(Each.First);
      Found.append(Each.Others);
    }
  return Found;
}

SmallVector<const AccessProfile *> CostModel::storesWithHeads(const Mapping &Plan) const {
  const ThreadLayout Mapped(Nest, Sample, Streams, Plan, Device);
  SmallVector<const AccessProfile *> Found;
  for (const AccessStream &Each : Streams)
    if (Mapped.hasHeads(Each)) {
      Found.push_back(Each.First);
      Found.append(Each.Others);
    }
  return Found;
}

Cost CostModel::estimate(const Mapping &Plan) const {
  if (Plan.broadcasts())
    return estimateBroadcast(Nest, Sample, Plan, Device);
  if (findTiledAxis(Plan))
    return estimateTile(Nest, Plan, Sample.Extents, Device);
  if (stagesHalo(Plan.Axes))
    return estimateHalo(Nest, Sample, Plan, Device);
  return Estimator(*this, Plan).run();
}

} // namespace vyre
