#include "Shadow.h"

#include "llvm/ADT/iterator_range.h"
#include "llvm/Support/ErrorHandling.h"

#include <sys/mman.h>
#include <utility>

namespace vyre::interp {

ArrayRef<Use> conflictsOf(Use How) {
  using enum Use;
  static constexpr std::array OfRead = {Write, AtomicWrite};
  static constexpr std::array OfWrite = {Read, Write, AtomicRead, AtomicWrite, Decide};
  static constexpr std::array OfAtomicRead = {Write};
  static constexpr std::array OfAtomicWrite = {Read, Write, Decide};
  switch (How) {
  case Read:
  case Decide:
    return OfRead;
  case Write:
    return OfWrite;
  case AtomicRead:
    return OfAtomicRead;
  case AtomicWrite:
    return OfAtomicWrite;
  }
  llvm_unreachable("unknown use");
}

Error Shadow::prepare(Use How) {
  using llvm::sys::Memory;
  if (tableOf(How))
    return Error::success();
  const uint64_t Bytes = 2 * Length * sizeof(Event);
  std::error_code Failed;
  Tables[static_cast<size_t>(How)] = llvm::sys::OwningMemoryBlock(
      Memory::allocateMappedMemory(Bytes, nullptr, Memory::MF_READ | Memory::MF_WRITE, Failed));
  if (Failed)
    return cannotRun("the host has no memory to watch {} for races ({} bytes); check less data",
                     countOf(Length, "element"), Bytes);
#ifdef MADV_HUGEPAGE
  // With small pages, the faults take longer than the checks.
  madvise(tableOf(How), Bytes, MADV_HUGEPAGE);
#endif
  return Error::success();
}

bool Shadow::isUnordered(const Event &Earlier, const Event &Now, uint64_t BatchStart) const {
  return Earlier.Site && Earlier.Invocation != Now.Invocation &&
         (Earlier.Invocation < BatchStart ? !IsShared : Earlier.Interval == Now.Interval) &&
         !(Order && Order->areOrdered(Earlier, Now));
}

void Shadow::keepBetween(Use How, uint64_t Position, const Event &Displaced) {
  // About 100 MB.
  constexpr size_t MostKept = 1 << 20;
  if (Between.size() < MostKept)
    Between[{Position, How, Displaced.Invocation}] = Displaced;
}

/// What races with an access before a store races with that store, or else that access does.
void Shadow::forgetNeedless(Use How, uint64_t Position, uint64_t BatchStart) {
  if (IsShared && std::exchange(LastBatch, BatchStart) != BatchStart)
    Between.clear();
  if (How == Use::Write)
    Between.erase(Between.lower_bound({Position, Use(), 0}),
                  Between.lower_bound({Position + 1, Use(), 0}));
}

void Shadow::record(Use How, uint64_t Position, const Event &Now, uint64_t BatchStart) {
  Event *First = tableOf(How) + Position;
  if (Order)
    forgetNeedless(How, Position, BatchStart);
  if (!isUnordered(*First, Now, BatchStart)) {
    *First = Now;
    return;
  }
  if (Order && isUnordered(First[Length], Now, BatchStart))
    keepBetween(How, Position, First[Length]);
  if (Order || First->Invocation >= BatchStart)
    First[Length] = Now;
}

const Event *Shadow::findUnordered(Use How, uint64_t Position, const Event &Now,
                                   uint64_t BatchStart) const {
  if (!tableOf(How))
    return nullptr;
  const Event *Candidate = tableOf(How) + Position;
  if (isUnordered(*Candidate, Now, BatchStart))
    return Candidate;
  if (!Candidate->Site || (!Order && Candidate->Invocation != Now.Invocation))
    return nullptr;
  if (isUnordered(Candidate[Length], Now, BatchStart))
    return Candidate + Length;
  for (const auto &[Key, Earlier] :
       llvm::make_range(Between.lower_bound({Position, How, 0}),
                        Between.upper_bound({Position, How, UINT64_MAX})))
    if (isUnordered(Earlier, Now, BatchStart))
      return &Earlier;
  return nullptr;
}

} // namespace vyre::interp
