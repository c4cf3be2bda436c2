#include "Choose/ThreadLayout.h"

#include "Choose/ComputeUnit.h"

namespace vyre {

std::vector<AccessStream> findStreams(const Profile &Sample) {
  std::vector<AccessStream> Streams;
  for (const AccessProfile &Use : Sample.Accesses) {
    const auto IsAlike = [&](const AccessStream &Other) {
      return Other.First->Use.Place.Target == Use.Use.Place.Target &&
             Other.First->isStore() == Use.isStore() && Other.First->Strides == Use.Strides;
    };
    const auto Same = llvm::find_if(Streams, [&](const AccessStream &Other) {
      return IsAlike(Other) && Other.First->Within == Use.Within;
    });
    if (Same != Streams.end()) {
      Same->Offsets.push_back(Use.Offset);
      Same->Others.push_back(&Use);
      continue;
    }
    AccessStream Added{&Use, {Use.Offset}, 0};
    for (AccessStream &Earlier : Streams)
      if (IsAlike(Earlier) && !Use.isStore())
        Earlier.IsReread = Added.Rereads = true;
    Streams.push_back(Added);
  }
  for (AccessStream &Each : Streams) {
    MemoryFootprint Whole(Each.First->elementBytes());
    for (auto [Extent, Stride] : llvm::zip(Sample.Extents, Each.First->Strides))
      Whole.add(Extent, Stride);
    Each.Bytes =
        std::min(Whole.touches(unit::SectorBytes) * unit::SectorBytes * double(Each.Offsets.size()),
                 Each.First->BufferBytes);
  }
  return Streams;
}

double iterationsOf(const LoopNest &Nest, const Profile &Sample, size_t Axis) {
  if (Nest.Axes[Axis].isGrid())
    return Sample.Extents[Axis];
  double All = 1;
  for (const ForStmt *Level : Nest.Axes[Axis].Loops.front()->Levels)
    All *= Sample.Extents[Nest.loopAt(Level)->Axis];
  return All;
}

bool isHeld(const LoopNest &Nest, const Profile &Sample, const Mapping &Plan, size_t Axis) {
  return Nest.Open.MayRequire && Plan.isCooperative(Axis) && Nest.Axes[Axis].Extent &&
         Plan.Axes[Axis].Stage != Staging::Packed && Plan.Axes[Axis].Groups == 1 &&
         iterationsOf(Nest, Sample, Axis) <= Plan.Axes[Axis].span();
}

ThreadLayout::ThreadLayout(LoopNest &Nest, const Profile &Sample, ArrayRef<AccessStream> Streams,
                           const Mapping &Plan, const Target &Device)
    : Nest(Nest), Sample(Sample), Streams(Streams), Plan(Plan), First(Plan.firstGridAxis()),
      Team(Plan.teamSize()), Size(Plan.workgroupSize()) {
  // A perfect nest that is split behaves like its innermost level, with all its iterations.
  for (size_t Axis = 0; Axis < Plan.Axes.size(); ++Axis)
    Splits.push_back({Sample.Extents[Axis], &Plan.Axes[Axis], isHeld(Nest, Sample, Plan, Axis)});
  for (const Loop &Each : Nest.Loops) {
    if (Each.Levels.size() == 1 || !Plan.Axes[Each.Axis].isSplit())
      continue;
    for (const ForStmt *Level : Each.Levels)
      Splits[Nest.loopAt(Level)->Axis] = {1, &Unsplit};
    Splits[Nest.loopAt(Each.Levels.back())->Axis] = {iterationsOf(Nest, Sample, Each.Axis),
                                                     &Plan.Axes[Each.Axis],
                                                     isHeld(Nest, Sample, Plan, Each.Axis)};
  }
  if (Size == 1)
    Size = std::min(256U, Device.MaxWorkgroupInvocations);
}

double ThreadLayout::placesAlong(size_t Axis) const {
  const AxisSchedule &How = *Splits[Axis].How;
  const bool IsBlocked = Plan.transposedAxis() && How.Threads > 1;
  return IsBlocked ? std::ceil(Splits[Axis].Extent / How.span()) * How.Threads
                   : std::ceil(Splits[Axis].Extent / (How.Vector * How.Unroll));
}

std::pair<double, double> ThreadLayout::runsOf(const Loop *Within) const {
  double Steps = 1, Copies = Plan.copies();
  for (; Within; Within = Within->Parent) {
    const auto [Extent, How, IsHeld] = Splits[Within->Axis];
    const double Exact = Extent / How->Groups / How->span();
    // A subgroup waits for the longest of its ragged rows.
    const bool Diverges = Sample.IsRagged[Within->Axis] && !isPacked(Within->Axis);
    Steps *=
        isPacked(Within->Axis) ? Exact : std::ceil(Exact * (Diverges && rowsInWarp() > 1 ? 2 : 1));
    Copies *= How->Vector * How->Unroll;
  }
  return {Steps, Copies};
}

double ThreadLayout::rowsInWarp() const {
  return Plan.teamComesFirst() ? std::max(unit::WarpThreads / Team, 1.0) : unit::WarpThreads;
}

bool ThreadLayout::isTransposed(const AccessProfile &Use) const {
  const std::optional<size_t> Staged = Plan.transposedAxis();
  return Staged && !Use.isStore() && std::abs(Use.Strides[*Staged]) >= 1 &&
         std::abs(Use.Strides[*Staged]) < 8 && std::abs(Use.Strides[First]) >= 8;
}

void ThreadLayout::addThreads(MemoryFootprint &Reached, const AccessProfile &Use,
                              double Threads) const {
  const auto Take = [&](double Count, double Stride) {
    const double Taken = std::min(Count, Threads);
    Reached.add(Taken, Stride);
    Threads = std::ceil(Threads / Taken);
  };
  const auto TakeTeam = [&] {
    double Stride = 0;
    for (const Loop *Around = Use.Within; Around; Around = Around->Parent)
      if (Splits[Around->Axis].How->Threads > 1 || isPacked(Around->Axis))
        Stride = Use.Strides[Around->Axis] * Splits[Around->Axis].How->Vector;
    Take(Use.Within && isPacked(Use.Within->Axis) ? Threads : Team, Stride);
  };
  if (isTransposed(Use)) {
    const AxisSchedule &Across = Plan.Axes[*Plan.transposedAxis()];
    Take(Across.Threads * Across.Unroll, Across.Vector * Use.Strides[*Plan.transposedAxis()]);
    return Take(Threads, Use.Strides[First]);
  }
  if (Plan.teamComesFirst() || (Use.Within && isPacked(Use.Within->Axis)))
    TakeTeam();
  double Rows = Size / Team;
  for (const size_t Axis : Plan.Order) {
    if (Axis >= Plan.GridAxes)
      continue;
    const AxisSchedule &How = Plan.Axes[Axis];
    const double Count = std::min(Plan.transposedAxis() ? How.Threads : placesAlong(Axis), Rows);
    Take(Count, Use.Strides[Axis] * How.Vector * (Axis == First ? 1 : How.Unroll));
    Rows = std::ceil(Rows / Count);
  }
  if (!Plan.teamComesFirst())
    TakeTeam();
}

void ThreadLayout::forEachCopyDimension(const AccessProfile &Use,
                                        function_ref<void(uint32_t, double)> Visit) const {
  if (isTransposed(Use)) {
    const uint32_t Lanes = Plan.Axes[*Plan.transposedAxis()].Vector;
    Visit(Lanes, std::abs(Use.Strides[*Plan.transposedAxis()]));
    return Visit(Plan.copies() / Lanes, Use.Strides[First] * 4);
  }
  const auto VisitAxis = [&](size_t Axis, double Apart) {
    const AxisSchedule &How = *Splits[Axis].How;
    Visit(How.Vector, Use.Strides[Axis]);
    Visit(How.Unroll, Use.Strides[Axis] * How.Vector * Apart);
  };
  for (size_t Axis = 0; Axis < Plan.GridAxes; ++Axis)
    VisitAxis(Axis, Axis == First ? placesAlong(Axis) : 1);
  for (const Loop *Around = Use.Within; Around; Around = Around->Parent)
    VisitAxis(Around->Axis, isPacked(Around->Axis) ? Size : Splits[Around->Axis].How->Threads);
}

bool ThreadLayout::isAligned(const AccessProfile &Use) const {
  if (Use.Use.Place.Target->Ty.isVector() || Use.Use.How == MemoryAccess::Kind::Atomic)
    return false;
  // Where the host does not know a loop's end, each store has a guard of its own. A scan tests
  // for whole vectors.
  if (Use.isStore() && Use.Within && Use.Within->Carries.Kind != LoopKind::Scan &&
      !Nest.Axes[Use.Within->Axis].Extent && Splits[Use.Within->Axis].How->Vector > 1 &&
      !peels(Use.Within->Axis))
    return false;
  bool IsPeeled = false;
  bool Aligns = !Use.IsGather || Use.GathersRows;
  for (auto [Axis, Each] : llvm::enumerate(Splits)) {
    const double Own =
        Each.How->Vector * (Axis < Plan.GridAxes && Axis != First ? Each.How->Unroll : 1);
    const double Adjacent = std::abs(Use.Strides[Axis]) < 2 * VectorLanes ? Own : 1;
    if (Each.Extent > Adjacent)
      Aligns &= std::fmod(Use.Strides[Axis] * Adjacent, VectorLanes) == 0 &&
                Use.Strides[Axis] == std::round(Use.Strides[Axis]);
    if (Axis >= Plan.GridAxes && Use.Strides[Axis] == 1 && peels(Axis))
      IsPeeled = true;
  }
  const bool MovesWithRow = llvm::any_of(ArrayRef(Use.Strides).take_front(Plan.GridAxes),
                                         [](double Stride) { return Stride != 0; });
  // Peeling aligns the rows, and so misaligns what they all share.
  return IsPeeled ? MovesWithRow : Aligns;
}

bool ThreadLayout::hasHeads(const AccessStream &Each) const {
  const AccessProfile &Use = *Each.First;
  const double Stride = Use.Strides[First];
  // One head serves the fields of a record, and planes that lie whole vectors apart.
  const auto Follows = [&](int64_t Offset) {
    const int64_t Gap = std::abs(Offset - Use.Offset);
    return double(Gap % VectorLanes) < Stride;
  };
  return Use.Use.How == MemoryAccess::Kind::Store && Nest.Loops.empty() && !Plan.transposedAxis() &&
         Plan.Axes[First].Vector >= VectorLanes && !Use.IsGather && std::fmod(Stride, 2) == 1 &&
         Stride < 2 * VectorLanes && !isAligned(Use) && llvm::all_of(Each.Offsets, Follows);
}

bool ThreadLayout::peels(size_t Axis) const {
  const AxisSchedule &How = Plan.Axes[Axis];
  if (How.Vector < VectorLanes || How.Threads < How.Vector || Plan.copies() > 1 ||
      Nest.stepsTogether(Axis) || !Nest.startOfRow(Axis).isValid())
    return false;
  return Sample.IsRagged[Axis] || llvm::any_of(Streams, [&](const AccessStream &Each) {
           return Each.First->Strides[Axis] == 1 &&
                  std::fmod(Each.First->Strides[First], VectorLanes) != 0;
         });
}

std::pair<SmallVector<int64_t, 64>, double> ThreadLayout::listPlaces(const AccessProfile &Use,
                                                                     ArrayRef<int64_t> Offsets,
                                                                     bool IsStencil) const {
  // Far copies share nothing, and nor do those of an irregular stride.
  constexpr size_t MostListed = 1024;
  SmallVector<int64_t, 64> Places(Offsets);
  double Apart = 1;
  forEachCopyDimension(Use, [&](uint32_t Count, double Stride) {
    const bool MayShare = Stride == std::round(Stride) && Places.size() * Count <= MostListed &&
                          (IsStencil || std::abs(Stride) < 32);
    if (!MayShare)
      Apart *= Count;
    for (size_t Index = 0, End = Places.size() * (Count - 1);
         MayShare && Stride != 0 && Index < End; ++Index)
      Places.push_back(Places[Index] + static_cast<int64_t>(Stride));
  });
  llvm::sort(Places);
  Places.erase(llvm::unique(Places), Places.end());
  return {Places, Apart};
}

double ThreadLayout::haloOf(const AccessStream &Each) const {
  const auto RowsOf = [&](ArrayRef<int64_t> Offsets) {
    const auto [Places, Apart] = listPlaces(*Each.First, Offsets, /*IsStencil=*/true);
    double Rows = 1;
    for (size_t Index = 1; Index < Places.size(); ++Index)
      Rows += double(Places[Index] - Places[Index - 1]) > unit::WarpThreads ? 1 : 0;
    return Rows * Apart;
  };
  return Each.Offsets.size() == 1 ? 1 : RowsOf(Each.Offsets) / RowsOf(Each.Offsets.front());
}

std::pair<double, double> ThreadLayout::countAccesses(const AccessStream &Each) const {
  const AccessProfile &Use = *Each.First;
  const auto [Places, Apart] = listPlaces(Use, Each.Offsets, Each.Offsets.size() > 1);
  double Count = double(Places.size());
  if (hasHeads(Each)) {
    Count /= VectorLanes;
  } else if (isAligned(Use)) {
    const int64_t Start = Use.IsGather || Each.Offsets.size() == 1 ? Places.front() : 0;
    Count = 0;
    for (ArrayRef Rest(Places); !Rest.empty();) {
      const size_t Together = Rest.take_while([&](int64_t Place) {
                                    return (Place - Start) >> 2 == (Rest.front() - Start) >> 2;
                                  })
                                  .size();
      Count += Use.isStore() && Together < VectorLanes ? double(Together) : 1;
      Rest = Rest.drop_front(Together);
    }
  }
  return {Count * Apart, double(Places.size()) / Count};
}

bool ThreadLayout::splitsSectors(const AccessProfile &Use) const {
  return llvm::any_of(llvm::enumerate(Use.Strides), [&](const auto &Stride) {
    return Splits[Stride.index()].Extent > 1 && std::abs(Stride.value()) >= 2 * VectorLanes &&
           std::fmod(Stride.value() * Use.elementBytes(), unit::SectorBytes) != 0;
  });
}

bool ThreadLayout::isKept(const AccessStream &Each) const {
  const Loop *Within = Each.First->Within;
  return Within && Splits[Within->Axis].IsHeld && !Each.First->Use.Place.Target->isWritable();
}

bool ThreadLayout::movesVectors(const AccessStream &Each) const {
  const Loop *Within = Each.First->Within;
  return isAligned(*Each.First) && countAccesses(Each).second > 1 &&
         !(Within && peels(Within->Axis));
}

} // namespace vyre
