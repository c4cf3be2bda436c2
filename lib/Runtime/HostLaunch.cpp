// Works out the workgroups and the parameter block of a launch step.

#include "Host.h"

#include "vyre/ABI/Dispatch.h"
#include "vyre/ABI/Requirements.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

Error Host::takeLaunch(const LaunchStmt *S) {
  Memo &Last = Memos[S];
  if (!Last.Site)
    Last.Site =
        std::make_unique<LaunchSite>(LaunchSite{SiteCount++, launchStepOf(*S, *Plan.Interface)});
  LaunchSite &Site = *Last.Site;
  if (recall(S, Last))
    return launch(Site);

  PlannedLaunch &Planned = Site.Planned;
  const Dim3 Before = Planned.Workgroups;
  Planned.Entry = Site.Step.Entry;
  Planned.Counts = Site.Step.Counts;
  VYRE_TRY(Planned.ElementCount, evaluateCount(Site.Step.ElementCount));
  for (const auto [Axis, Count] : llvm::enumerate(Site.Step.Workgroups)) {
    VYRE_TRY(Planned.Workgroups[Axis], evaluateCount(Count));
  }
  if (Planned.Workgroups != Before)
    VYRE_CHECK(checkWorkgroupCounts(*Planned.Entry, Planned.Workgroups, Plan.Limits));
  if (Planned.Counts && bytesOf(Planned.Counts) < sizeof(Dim3))
    return badInput("'{}' is too short for three workgroup counts; compile the program again",
                    Planned.Counts->Name);
  VYRE_CHECK(planBindings(Site));
  VYRE_CHECK(planBlock(Site));
  return launch(Site);
}

/// The ABI has a word for every slot, and those of no buffer stay 0.
Error Host::planBindings(LaunchSite &Site) const {
  PlannedLaunch &Planned = Site.Planned;
  const bool HasWords = !Planned.Entry->isForeign();
  Planned.Words.resize(Planned.Entry->Parameters.WordCount);
  if (HasWords)
    Planned.Words[0] = Planned.ElementCount;
  size_t Next = 0;
  for (const Binding &Bound : Planned.Entry->Bindings) {
    if (Bound.Role != BindingRole::Buffer)
      continue;
    const Buffer *Memory = Site.Step.Buffers[Next++];
    if (!HasWords ||
        std::exchange(Planned.Words[Bound.Slot + 1], lengthOf(Memory)) != lengthOf(Memory))
      VYRE_CHECK(checkBufferSize(Memory->Name, Bound, bytesOf(Memory), Plan.Limits));
  }
  return Error::success();
}

/// The block starts as zeros, which extends a narrow lane to its word.
Error Host::planBlock(LaunchSite &Site) {
  const ParameterBlock &Layout = Site.Planned.Entry->Parameters;
  std::vector<std::byte> &Bytes = Site.Planned.Parameters;
  Bytes.resize(Layout.Bytes);
  for (const auto [Index, Word] : llvm::enumerate(Site.Planned.Words))
    Value::fromBits(Type::U32, Word).store(&Bytes[Index * sizeof(Word)]);
  for (const auto [Field, Source] : llvm::zip_equal(Layout.Fields, Site.Step.Fields))
    for (size_t Lane = 0; Lane < Field.bytes() / Field.laneBytes(); ++Lane) {
      VYRE_TRY(const Value Next,
               Field.Count ? Lanes.at(asBuffer(Source))[Lane] : evaluate(Source, Lane));
      Next.store(&Bytes[Field.Offset + Lane * Field.laneBytes()]);
    }
  return Error::success();
}

} // namespace vyre
