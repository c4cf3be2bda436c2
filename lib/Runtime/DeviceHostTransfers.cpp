// The steps that reach past the device: copies to and from files, and collectives.

#include "Collectives.h"
#include "DeviceHost.h"

#include "vyre/IR/Walk.h"

namespace vyre {

Error DeviceHost::completeFileCopies(function_ref<bool(const FileCopy &)> IsNeeded) {
  return Stream ? Stream->complete(IsNeeded) : Error::success();
}

Error DeviceHost::completeFileCopies() {
  return completeFileCopies([](const FileCopy &) { return true; });
}

Error DeviceHost::await(StringRef Tag) {
  if (!Stream)
    return Error::success();
  // The device has the launches so far to work on meanwhile.
  VYRE_CHECK(flush());
  return completeFileCopies([&](const FileCopy &Copy) { return Copy.Tag == Tag; });
}

Error DeviceHost::copyWithFile(const Transfer &Range) {
  PersistentFile *const Target = Plan.Files.lookup(Range.Target).get();
  PersistentFile *const Source = Plan.Files.lookup(Range.Source).get();
  if (Target && Source) {
    VYRE_CHECK(completeFileCopies());
    return copyBetweenFiles(*Target, Range.TargetOffset, *Source, Range.SourceOffset, Range.Bytes);
  }
  if (!Stream)
    Stream.emplace(On, [this](Command Next) {
      Queue.push_back(std::move(Next));
      return flush();
    });
  VYRE_TRY(DeviceBuffer * OnDevice, use(Target ? Range.Source : Range.Target));
  const uint64_t Present = std::min(Range.Bytes, bytesOf(Range.Source) - Range.SourceOffset);
  const uint64_t Missing = Range.Bytes - Present;
  if (Source) {
    if (Missing > 0)
      VYRE_CHECK(enqueue(ZeroCommand{OnDevice, Range.TargetOffset + Present, Missing}));
    VYRE_CHECK(flush());
    return Stream->start({Source, Range.SourceOffset, OnDevice, Range.TargetOffset, Present,
                          /*IsStore=*/false, Range.Tag});
  }

  // What a failed launch has left must not reach the file.
  VYRE_CHECK(flush());
  VYRE_CHECK(checkStatuses());
  VYRE_CHECK(Stream->start({Target, Range.TargetOffset, OnDevice, Range.SourceOffset, Present,
                            /*IsStore=*/true, Range.Tag}));
  if (Missing == 0)
    return Error::success();
  VYRE_CHECK(completeFileCopies());
  return zeroInFile(*Target, Range.TargetOffset + Present, Missing);
}

Error DeviceHost::withWrittenRanges(Error Outcome) const {
  FailureReport Why = takeFailure(std::move(Outcome));
  if (Why.Code == ExitCode::Success)
    return Error::success();
  for (const auto &[Param, File] : Plan.Files)
    if (File->isWritten())
      Why.Message += (Why.Message.empty() ? "" : "; ") + File->describeWritten();
  return llvm::make_error<Failure>(Why.Code, Why.Message);
}

Error DeviceHost::meetRanks(const IntrinsicStmt *S, uint32_t Root) {
  const Buffer *Target = asBuffer(S->operand(0));
  const Buffer *Source = asBuffer(S->operands().back());
  Collective Wanted = {S->id(), Target->Ty, nullptr, nullptr, S->reduction(), Root};
  VYRE_TRY(Wanted.Target, use(Target));
  VYRE_TRY(Wanted.Source, use(Source ? Source : Target));
  // What a failed launch has left must not reach the other ranks.
  VYRE_CHECK(flush());
  VYRE_CHECK(checkStatuses());
  return exchange(Wanted, On, *Plan.Ranks);
}

} // namespace vyre
