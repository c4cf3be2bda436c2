#include "Choose/KernelScheduler.h"

#include "Broadcast/ChooseBroadcast.h"
#include "Choose/Conditions.h"
#include "Choose/Remarks.h"
#include "Choose/Samples.h"
#include "Contraction/TileChoice.h"
#include "Convolution/ClippedWindows.h"
#include "Convolution/Convolution.h"
#include "Convolution/Halo.h"
#include "vyre/Transforms/Scalar/Unroll.h"
#include "vyre/Transforms/Utils/MissedReason.h"
#include "vyre/Transforms/Utils/Occupancy.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <algorithm>

namespace vyre {

std::shared_ptr<LoopNest> analyseNest(const Kernel *K, const SizeSample &Constants,
                                      bool KeepsWindow, PassContext &Context) {
  Builder &B = Context.B;
  K = substituteSizes(K, Constants, Context);
  auto Nest = std::make_shared<LoopNest>(
      normalize(KeepsWindow ? guardClippedWindows(K, B) : unrollWindows(K, B), Context),
      K->FastMath, B);
  if (KeepsWindow || llvm::none_of(K->Body, isWindowNest))
    Nest->Product = findContraction(*Nest, B);
  if (KeepsWindow)
    Nest->Window = findConvolution(*Nest, B);
  return Nest;
}

KernelScheduler::KernelScheduler(const Kernel *K, const SizeSample *Sizes, PassContext &Context)
    : K(K), Sizes(Sizes), Context(Context), B(Context.B),
      IsEager(Context.choose(Choice::Eager, 0) != 0), MayCooperate(!findSlowWorkgroups(Context)),
      HasWindow(llvm::any_of(K->Body, isWindowNest)) {}

std::vector<Mapping> KernelScheduler::propose(LoopNest &Nest, const Profile &Sample,
                                              const CostModel &Model, bool KeepsWindow) {
  if (!KeepsWindow)
    return proposeMappings(Nest, Sample, Model, MayCooperate, Context);
  if (!MayCooperate)
    return {};
  std::vector<Mapping> All = proposeContractionTiles(Nest, Sample.Extents, Context);
  llvm::append_range(All, proposeHaloMappings(Nest, Sample, Context.Device));
  return All;
}

static bool isPlain(const Mapping &Plan) {
  return llvm::none_of(Plan.Axes, std::mem_fn(&AxisSchedule::isSplit));
}

static double largestTile(const Mapping &Plan) {
  // The factors of a contraction's tile count no copies of its code.
  if (keepsWindow(Plan.Axes))
    return 1;
  // Those of a transposed tile mostly move data, a few at a time.
  if (Plan.transposedAxis())
    return Plan.copies() / 4.0;
  uint32_t Iterations = 1;
  for (const AxisSchedule &How : llvm::drop_begin(Plan.Axes, Plan.GridAxes))
    Iterations = std::max(Iterations, How.copies());
  return double(Plan.copies()) * Iterations;
}

std::optional<KernelScheduler::Ranked> KernelScheduler::pick(LoopNest &Nest, const CostModel &Model,
                                                             ArrayRef<Mapping> Candidates) {
  // Copies cost registers and room in the instruction cache, and take time to compile.
  constexpr double ForEachCopy = 0.004;
  // The kernel as it is written lacks the vectors and the normal form that its estimate counts on.
  constexpr double ForPlain = 1.03;
  SmallVector<std::pair<double, size_t>, 0> Times;
  for (auto [Index, Each] : llvm::enumerate(Candidates))
    Times.emplace_back(Model.estimate(Each).total() *
                           (isPlain(Each) ? ForPlain : 1 + ForEachCopy * largestTile(Each)),
                       Index);
  llvm::sort(Times);
  for (const auto &[Time, Index] : Times)
    if (!findIllegality(Nest, Candidates[Index], Context.Device))
      return Ranked{Candidates[Index], Model.estimate(Candidates[Index])};
  return std::nullopt;
}

Schedule KernelScheduler::describe(LoopNest &Nest, const Mapping &Plan,
                                   std::vector<SizeCondition> Where) const {
  Schedule Text{K->Name.str(), std::move(Where)};
  for (const size_t Axis : Plan.Order) {
    Text.Axes.push_back(Plan.Axes[Axis]);
    Text.Axes.back().Name = Nest.Axes[Axis].Name;
  }
  return Text;
}

void KernelScheduler::addForSample(const std::shared_ptr<LoopNest> &Nest,
                                   const SizeSample &Constants, const Mapping &Plan,
                                   const Profile &Sample, const CostModel &Model) {
  std::vector<SizeCondition> Where;
  for (const auto &[Name, Number] : Constants)
    Where.push_back({{Name}, false, SizeCondition::Relation::Equals, Number.bits()});
  llvm::append_range(
      Where, conditionsFor(*K, *Nest, Plan, Sample, Model, /*IsTypical=*/!Sizes || IsEager, B));
  Chosen.push_back({describe(*Nest, Plan, std::move(Where)), Nest, Plan});
}

void KernelScheduler::chooseForSizes() {
  // A mapping that takes this much longer than its memory traffic leaves room for a better one.
  constexpr double Improvable = 1.5;
  std::optional<Cost> Least;
  bool IsShort = false;
  // Returns whether a further form of the kernel could gain nothing.
  const auto Consider = [&](const SizeSample &Constants, bool KeepsWindow) {
    const std::shared_ptr<LoopNest> Nest = analyse(Constants, KeepsWindow);
    const Profile Sample(*Nest, *Sizes);
    const CostModel Model(*Nest, Sample, Context.Device);
    std::vector<Mapping> Candidates = propose(*Nest, Sample, Model, KeepsWindow);
    // Without a schedule the kernel runs as it is written, with neither new axes nor constants.
    if (!Constants.empty() || Nest->Open.IsReshaped)
      std::erase_if(Candidates, isPlain);
    const std::optional<Ranked> Best = pick(*Nest, Model, Candidates);
    if (Best && (!Least || Best->Estimate.total() < Least->total())) {
      Least = Best->Estimate;
      Chosen.clear();
      addForSample(Nest, Constants, Best->Plan, Sample, Model);
      // A launch that is over at once is not worth a variant.
      IsShort = Model.estimate(Mapping(*Nest)).total() < Least->total() + 0.5;
    }
    return Best && !findTiledAxis(Best->Plan) &&
           Best->Estimate.total() < Improvable * (Best->Estimate.Dram + Best->Estimate.Launches);
  };
  // Constants unroll the short loops, which is usually best, but leaves no loop to share.
  const SizeSample Small = Context.MayAddLaunches ? findSmallSizes(*K, *Sizes) : SizeSample();
  if (!Consider(Small, /*KeepsWindow=*/false) && !Small.empty())
    Consider({}, /*KeepsWindow=*/false);
  if (const std::optional<SizeSample> Constants = findWindowConstants(*Sizes))
    Consider(*Constants, /*KeepsWindow=*/true);
  if (!Least)
    return;
  remarkOnCost(*K, *Chosen[0].Nest, *Chosen[0].Plan, *Least, /*SizesAreKnown=*/true, Context);
  remarkOnContraction(*Chosen[0].Nest, Context);
  reportChoices(*Chosen[0].Plan, Context);
  if (isPlain(*Chosen[0].Plan) || (IsShort && Least->total() < 2 * Least->Launches))
    Chosen.clear();
}

void KernelScheduler::chooseForShapes() {
  // A variant has to gain this much over the one that would serve its shape otherwise.
  constexpr double ForAlignment = 0.97, ForShape = 0.85;
  const std::shared_ptr<LoopNest> Nest = analyse({});
  const ArrayRef<TypicalShape> Shapes = typicalShapes(*Nest, Context.Device);
  // What serves the next shape so far, at odd sizes and at aligned ones.
  std::array<std::optional<Mapping>, 2> Serving;
  for (const TypicalShape &Shape : Shapes) {
    const bool IsGeneral = &Shape == &Shapes.front();
    std::array<std::optional<Mapping>, 2> Own = Serving;
    for (const bool IsAligned : {false, true}) {
      if (IsAligned && !Context.MayAddLaunches)
        break;
      const SizeSample Typical = sampleOfShape(*K, *Nest, Shape, IsAligned);
      const Profile Sample(*Nest, Typical);
      const CostModel Model(*Nest, Sample, Context.Device);
      std::vector<Mapping> Candidates =
          proposeMappings(*Nest, Sample, Model, MayCooperate, Context);
      std::erase_if(Candidates,
                    [](const Mapping &Each) { return findTiledAxis(Each).has_value(); });
      // The number of workgroups for a row would suit only this number of rows.
      if (!Shape.hasFewRows() && !llvm::all_of(K->Grid, llvm::IsaPred<LiteralExpr>))
        std::erase_if(Candidates, [](const Mapping &Each) { return Each.groups() > 1; });
      const std::optional<Ranked> Best = pick(*Nest, Model, Candidates);
      if (Best && !IsAligned && (Shape.hasFewRows() || (Shapes.size() == 1 && IsGeneral)))
        remarkOnCost(*K, *Nest, Best->Plan, Best->Estimate, /*SizesAreKnown=*/false, Context);
      if (!Best || isPlain(Best->Plan))
        continue;
      std::vector<SizeCondition> Where =
          conditionsFor(*K, *Nest, Best->Plan, Sample, Model, /*IsTypical=*/true, B);
      // Odd sizes stand for all sizes, and the general shape for all lengths.
      std::erase_if(Where, [&](const SizeCondition &Test) {
        return Test.Test == SizeCondition::Relation::Residue ? !IsAligned : IsGeneral;
      });
      const bool NeedsAlignment = llvm::any_of(Where, [](const SizeCondition &Test) {
        return Test.Test == SizeCondition::Relation::Residue;
      });
      if (Own[IsAligned] &&
          Best->Estimate.total() > (NeedsAlignment && IsGeneral ? ForAlignment : ForShape) *
                                       Model.estimate(*Own[IsAligned]).total())
        continue;
      Own[1] = Own[IsAligned] = Best->Plan;
      if (!IsEager && Context.MayAddLaunches)
        llvm::append_range(Where, rangeOf(*Nest, Best->Plan, Model, Shape, IsGeneral));
      reportChoices(Best->Plan, Context);
      Chosen.push_back({describe(*Nest, Best->Plan, std::move(Where)), Nest, Best->Plan});
    }
    if (!Shape.hasFewRows())
      Serving = Own;
  }
  std::ranges::reverse(Chosen);
  chooseTilesForShapes(HasWindow ? analyse({}, /*KeepsWindow=*/true) : Nest);
}

std::optional<SmallVector<size_t>> KernelScheduler::resolveAxes(const LoopNest &Nest,
                                                                const Schedule &Given) {
  const auto Names =
      llvm::map_to_vector(Nest.Axes, [](const Axis &Each) { return StringRef(Each.Name); });
  SmallVector<size_t> Axes;
  for (const AxisSchedule &Each : Given.Axes) {
    const size_t Axis = llvm::find(Names, Each.Name) - Names.begin();
    if (Axis == Names.size())
      Context.Diags.error(Each.Loc, "'{}' has no axis '{}'", K->Name, Each.Name)
          .fix("its axes are {}", quotedList(Names, "and"));
    else if (llvm::is_contained(Axes, Axis))
      Context.Diags.error(Each.Loc, "the axis '{}' is listed twice", Each.Name)
          .fix("keep one line");
    else
      Axes.push_back(Axis);
  }
  return Axes.size() == Given.Axes.size() ? std::optional(Axes) : std::nullopt;
}

Mapping KernelScheduler::overlay(Mapping Plan, const Schedule &Given, ArrayRef<size_t> Axes) {
  for (auto [Axis, Wanted] : llvm::zip(llvm::reverse(Axes), llvm::reverse(Given.Axes))) {
    AxisSchedule &How = Plan.Axes[Axis];
    for (const auto Factor : {&AxisSchedule::Threads, &AxisSchedule::Vector, &AxisSchedule::Unroll,
                              &AxisSchedule::Groups})
      How.*Factor = Wanted.*Factor != 0 ? Wanted.*Factor : How.*Factor;
    How.Stage = Wanted.Stage != Staging::Open ? Wanted.Stage : How.Stage;
    How.Loc = Wanted.Loc;
    Plan.moveToFront(Axis);
  }
  return Plan;
}

void KernelScheduler::complete(const Schedule &Given) {
  if (Given.KeepsAxes) {
    resolveConditions(*K, axesAsWritten(*K), Given.Where, Context);
    return Chosen.push_back({Given});
  }
  const std::shared_ptr<LoopNest> Nest =
      analyse(constantsOf(*K, Given.Where), keepsWindow(Given.Axes));
  const std::optional<SmallVector<size_t>> Axes = resolveAxes(*Nest, Given);
  if (!Axes)
    return;
  resolveConditions(*K, Nest->Axes, Given.Where, Context);
  std::optional<Mapping> Plan = overlay(Mapping(*Nest), Given, *Axes);
  const auto IsOpen = [](const AxisSchedule &How) {
    return How.Threads * How.Vector == 0 || How.Unroll * How.Groups == 0 ||
           How.Stage == Staging::Open;
  };
  if (Axes->size() < Nest->Axes.size() || llvm::any_of(Given.Axes, IsOpen)) {
    const ArrayRef<TypicalShape> Shapes = typicalShapes(*Nest, Context.Device);
    const SizeSample Typical =
        Sizes ? *Sizes : sampleOfShape(*K, *Nest, Shapes[Shapes.size() / 2], /*IsAligned=*/true);
    const Profile Sample(*Nest, Typical);
    const CostModel Model(*Nest, Sample, Context.Device);
    std::vector<Mapping> Candidates =
        proposeMappings(*Nest, Sample, Model, /*MayCooperate=*/true, Context);
    if (stagesHalo(Given.Axes))
      llvm::append_range(Candidates, proposeHaloMappings(*Nest, Sample, Context.Device));
    // A loop that has to keep its order can be shared only so.
    Candidates.push_back(Candidates.front());
    for (const Loop &Each : Nest->Loops)
      if (Plan->isCooperative(Each.Axis) && Each.Staged)
        Candidates.back().Axes[Each.Axis].Stage = Staging::Shared;
    for (Mapping &Each : Candidates)
      Each = overlay(Each, Given, *Axes);
    std::erase_if(Candidates, [&](const Mapping &Each) {
      return findIllegality(*Nest, Each, Context.Device).has_value();
    });
    if (const std::optional<Ranked> Best = pick(*Nest, Model, Candidates))
      Plan = Best->Plan;
  }

  if (const std::optional<Illegality> Found = findIllegality(*Nest, *Plan, Context.Device)) {
    const Location Written = Plan->Axes[Found->Axis].Loc;
    Diagnostic &Reported = Context.Diags.error(Written.isKnown() ? Written : Given.Loc,
                                               "the axis '{}' of '{}' cannot be scheduled so: {}",
                                               Nest->Axes[Found->Axis].Name, K->Name, Found->Cause);
    Reported.fix("{}", Found->Fix);
    if (Found->Code.isKnown())
      Reported.note(Found->Code, "that is here");
    return;
  }
  Chosen.push_back({Given, Nest, *Plan});
  Chosen.back().Text.Axes = describe(*Nest, *Plan, {}).Axes;
}

void KernelScheduler::draw(uint64_t Seed) {
  constexpr unsigned MostTries = 300;
  if (drawHalo(Seed))
    return;
  std::mt19937_64 Random(Seed);
  const SizeSample Constants = Sizes && Context.MayAddLaunches && Random() % 4 == 0
                                   ? findSmallSizes(*K, *Sizes)
                                   : SizeSample();
  const bool KeepsWindow =
      HasWindow && Random() % 2 == 0 && analyse(Constants, /*KeepsWindow=*/true)->Product;
  const std::shared_ptr<LoopNest> Nest = analyse(Constants, KeepsWindow);
  const SizeSample Known = Sizes ? *Sizes : SizeSample();
  const Profile Sample(*Nest, Known);
  const CostModel Model(*Nest, Sample, Context.Device);
  // Most draws that share a loop are illegal, and they are the ones worth testing.
  const bool WantsTeam = !Nest->Loops.empty() && Random() % 4 != 0;
  // Many copies are slow to check, and take a software driver seconds to compile.
  const bool WantsFewCopies = Random() % 3 != 0 || !MayCooperate;
  // Some kinds are rarely legal, so a draw asks for one of them at first.
  const auto IsRare = [Kind = Random() % 4](const Mapping &Plan) {
    const auto IsPacked = [](const AxisSchedule &How) { return How.Stage == Staging::Packed; };
    return Kind == 0   ? Plan.groups() > 1
           : Kind == 1 ? Plan.transposedAxis() || llvm::any_of(Plan.Axes, IsPacked)
                       : true;
  };
  const std::vector<Mapping> Usual = Random() % 8 == 0
                                         ? proposeMappings(*Nest, Sample, Model, true, Context)
                                         : std::vector<Mapping>();
  for (unsigned Try = 0; Try < MostTries; ++Try) {
    const bool Broadcasts = !Nest->Loops.empty() && Try < MostTries / 10 && Seed % 5 == 0;
    const Mapping Plan = Broadcasts      ? drawBroadcast(*Nest, Random)
                         : Usual.empty() ? drawMapping(*Nest, Random)
                                         : Usual[Random() % Usual.size()];
    // A software driver takes seconds to compile many copies.
    const auto IsLong = [&](const AxisSchedule &How) {
      if (findTiledAxis(Plan))
        return Plan.copies() > 16;
      return Plan.copies() > 4 || How.Vector * How.Unroll * Plan.copies() > 16;
    };
    if ((WantsFewCopies && llvm::any_of(Plan.Axes, IsLong)) ||
        (KeepsWindow && !keepsWindow(Plan.Axes)) ||
        (Try < MostTries / 2 && !Broadcasts && !IsRare(Plan)) ||
        (WantsTeam && Try < MostTries * 3 / 4 && !Plan.isCooperative() && !Plan.transposedAxis() &&
         !Broadcasts) ||
        findIllegality(*Nest, Plan, Context.Device))
      continue;
    addForSample(Nest, Constants, Plan, Sample, Model);
    if (!Sizes)
      Chosen.back().Text.Where.clear();
    for (const AtomicUse &Use : Nest->Open.Atomics)
      if (Random() % 4 == 0)
        Chosen.back().Text.Atomics.push_back({Use.memory()->Name.str(), Privatization::None});
    return;
  }
}

std::vector<ScheduledNest> scheduleKernel(const Kernel *K, const SizeSample *Sizes,
                                          PassContext &Context) {
  // The analyses take a few walks for each loop, and no copy of a larger body pays.
  constexpr uint32_t MostNodes = 6000;
  MissedReason Against = findFixedMapping(*K);
  if (!Against && summarize(K->Body).Size > MostNodes)
    Against = "its body is large";
  KernelScheduler Scheduler(K, Sizes, Context);
  const ScheduleRequest Nothing;
  const ScheduleRequest &Request = Context.Request ? *Context.Request : Nothing;
  bool IsGiven = false;
  for (const Schedule &Given : Request.Given) {
    if (Given.Kernel != K->Name)
      continue;
    IsGiven = true;
    if (Against && !Given.KeepsAxes)
      Context.Diags.error(Given.Loc, "'{}' takes no schedule, because {}", K->Name, *Against)
          .fix("leave this one out, or write 'axes as written' for its axes");
    else
      Scheduler.complete(Given);
  }
  if (IsGiven || K->Workgroup)
    return std::move(Scheduler.Chosen);

  const bool IsEager = Context.choose(Choice::Eager, 0) != 0;
  if (!Against && findSlowWorkgroups(Context) && summarize(K->Body).has(Effect::Loops) &&
      !Request.Seed)
    Against = "a software device gains nothing by it in a loop";
  if (Against) {
    Context.Diags.remark(K->Loc, "apply-schedules: '{}' runs as it is written, because {}", K->Name,
                         *Against);
  } else if (Request.Seed) {
    Scheduler.draw(*Request.Seed);
  } else if (!Sizes || IsEager) {
    Scheduler.chooseForShapes();
    Scheduler.followForClasses(Request.Tuned);
  } else {
    if (Request.Shortlist)
      Scheduler.shortlist(*Request.Shortlist);
    if (!Scheduler.followForSizes(Request.Tuned))
      Scheduler.chooseForSizes();
  }
  return std::move(Scheduler.Chosen);
}

} // namespace vyre
