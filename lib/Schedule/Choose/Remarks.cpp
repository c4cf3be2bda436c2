#include "Choose/Remarks.h"

#include "Contraction/TileChoice.h"
#include "Convolution/Halo.h"

#include "vyre/Format/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

static std::string describe(const Loop &Split, const AxisSchedule &How) {
  if (How.Stage == Staging::Packed)
    return "a workgroup computes the terms of its rows together, and each row takes its own in "
           "order";
  std::string Text = How.Threads > 1 ? compose("{} threads share this loop", How.Threads)
                                     : "one thread runs this loop";
  if (How.Groups > 1)
    Text += compose(" in each of {} workgroups", How.Groups);
  Text += compose(", {} at a time", countOf(How.copies(), "iteration"));
  if (How.Stage == Staging::Broadcast)
    Text += compose(", and the workgroup copies what {} load into Shared memory",
                    countOf(How.span(), "iteration"));
  if (How.Stage == Staging::Shared && Split.Carries.Kind == LoopKind::Serial)
    Text += ", and one of them takes their terms in order";
  return Text;
}

void remarkOnMapping(const Kernel &K, const LoopNest &Nest, const Mapping &Plan,
                     const Expr *Condition, PassContext &Context) {
  Diagnostics &Diags = Context.Diags;
  if (const std::optional<size_t> Tiled = findTiledAxis(Plan)) {
    Diags.remark(Nest.Axes[*Tiled].Loops.front()->site()->loc(), "apply-schedules: {}{}",
                 describeTile(Nest, Plan, Context.Device),
                 Condition ? ", where " + toString(Condition) : "");
    return;
  }
  if (stagesHalo(Plan.Axes)) {
    Diags.remark(Nest.Loops.front().site()->loc(), "apply-schedules: {}{}",
                 describeHalo(Nest, Plan, Context.Device),
                 Condition ? ", where " + toString(Condition) : "");
    return;
  }
  const std::optional<size_t> Staged = Plan.transposedAxis();
  Diags.remark(K.Loc, "apply-schedules: each {} takes {} of '{}'{}{}",
               Plan.teamSize() > 1 ? "team" : "thread", countOf(Plan.copies(), "invocation"),
               K.Name,
               Staged ? compose(", with loads transposed through a tile of {} x {}",
                                Plan.Axes[Plan.firstGridAxis()].span(), Plan.Axes[*Staged].span())
                      : "",
               Condition ? ", where " + toString(Condition) : "");
  for (const Loop &Each : Nest.Loops)
    if (Plan.Axes[Each.Axis].isSplit())
      Diags.remark(Each.site()->loc(), "apply-schedules: {}", describe(Each, Plan.Axes[Each.Axis]));
}

/// What keeps each invocation's own work on one thread, and what to write.
static void remarkOnSerialLoops(const Kernel &K, const LoopNest &Nest, StringRef When,
                                Diagnostics &Diags) {
  bool HasSpoken = false;
  for (const Loop &Each : Nest.Loops) {
    if (Each.Carries.Kind != LoopKind::Serial)
      continue;
    HasSpoken = true;
    Diags
        .remark(Each.site()->loc(),
                "apply-schedules: {} to fill the device, and this loop stays in order, because {}",
                When, Each.Carries.Cause)
        .fix("{}", Each.Carries.Ordered
                       ? "sum with 'reduce(+, …)', or allow any order with '@fast_math'"
                       : "give the grid more invocations, with less to do in each");
  }
  forEachStmt(Nest.Open.Body, [&](const Stmt *S) {
    if (isa<WhileStmt>(S) && !std::exchange(HasSpoken, true))
      Diags
          .remark(S->loc(), "apply-schedules: {} to fill the device, and this loop does not count",
                  When)
          .fix("write a 'for', or give the grid more invocations");
  });
  if (!HasSpoken && Nest.Loops.empty())
    Diags.remark(K.Loc, "apply-schedules: {} to fill the device", When)
        .fix("run more work in one launch");
}

void remarkOnCost(const Kernel &K, const LoopNest &Nest, const Mapping &Plan, const Cost &Estimate,
                  bool SizesAreKnown, PassContext &Context) {
  // The time in DRAM already counts a part of what such an access wastes.
  if (Estimate.Scattered && Estimate.Waste >= 4 &&
      std::max(Estimate.LoadStore, Estimate.Cache) > Estimate.Dram) {
    const MemoryAccess &Use = *Estimate.Scattered;
    Context.Diags
        .remark(Use.Site->loc(),
                "apply-schedules: this access to '{}' is uncoalesced: a subgroup touches {} times "
                "the lines of memory that it needs",
                Use.Place.Target->Name, static_cast<uint64_t>(Estimate.Waste))
        .fix("lay '{}' out so that its last index follows the axis '{}'", Use.Place.Target->Name,
             Nest.Axes[Plan.Order.front()].Name);
  }
  const double Busy = std::max({Estimate.Dram, Estimate.LoadStore, Estimate.Issue});
  const double Invocations = Estimate.Threads * Plan.copies() / Plan.teamSize() / Plan.groups();
  if (Estimate.Latency > 2 * Busy && Invocations < 256.0 * Context.Device.likelyComputeUnits())
    remarkOnSerialLoops(K, Nest,
                        SizesAreKnown
                            ? compose("a grid of {} is too small",
                                      countOf(static_cast<uint64_t>(Invocations), "invocation"))
                            : "the grid may be too small",
                        Context.Diags);
}

} // namespace vyre
