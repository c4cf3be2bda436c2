#include "Shadow.h"

#include "llvm/Support/ErrorHandling.h"

#include <sys/mman.h>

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

void Shadow::record(Use How, uint64_t Position, const Event &Now, uint64_t BatchStart) {
  Event *First = tableOf(How) + Position;
  if (!isUnordered(*First, Now, BatchStart))
    *First = Now;
  else if (Order || First->Invocation >= BatchStart)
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
  return isUnordered(Candidate[Length], Now, BatchStart) ? Candidate + Length : nullptr;
}

} // namespace vyre::interp
