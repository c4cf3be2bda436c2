#include "BufferPool.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <bit>

namespace vyre::vulkan {

constexpr uint64_t SlabBytes = 4 * BufferPool::LargestSharedBytes;

void RegionReturner::operator()(Region *Lent) const {
  // A mirror that is due stays so, since a command buffer has it on its list.
  if (Lent->Mirrored != Region::Mirroring::Due)
    Lent->Mirrored = Region::Mirroring::Stale;
  (Lent->Own ? Pool->IdleWhole : Pool->IdleShared[Lent->Capacity]).emplace_back(Lent);
}

Expected<Lease> BufferPool::take(uint64_t Bytes, uint64_t LeastAlignment) {
  const uint64_t Alignment = Gpu.physical().Alignment;
  if (const uint64_t Largest = Gpu.limits().MaxAllocationBytes;
      Bytes > llvm::alignDown(Largest, Alignment))
    return cannotRun("cannot allocate {} bytes, since '{}' allows {} (maxMemoryAllocationSize); "
                     "use less data",
                     Bytes, Gpu.limits().Name, Largest);
  // A part of a slab starts at a multiple of its capacity, and any other region at 0.
  const uint64_t Room = std::max(Bytes, std::min(LeastAlignment, SlabBytes));
  const uint64_t Needed = llvm::alignTo(paddedSize(Room), Alignment);
  VYRE_TRY(std::unique_ptr<Region> Taken,
           Needed <= LargestSharedBytes ? takeShared(std::bit_ceil(Needed)) : takeWhole(Needed));
  return Lease(Taken.release(), {this});
}

Expected<std::unique_ptr<Region>> BufferPool::takeShared(uint64_t Capacity) {
  if (auto &Idle = IdleShared[Capacity]; !Idle.empty()) {
    std::unique_ptr<Region> Reused = std::move(Idle.back());
    Idle.pop_back();
    return Reused;
  }
  if (SlabBytesLeft < Capacity) {
    VYRE_TRY(std::unique_ptr<Allocation> Slab, Allocation::create(Gpu, SlabBytes, Where));
    Slabs.push_back(std::move(Slab));
    SlabBytesLeft = SlabBytes;
  }
  SlabBytesLeft = llvm::alignDown(SlabBytesLeft, Capacity) - Capacity;
  return std::make_unique<Region>(Region{Slabs.back().get(), SlabBytesLeft, Capacity});
}

Expected<std::unique_ptr<Region>> BufferPool::takeWhole(uint64_t Capacity) {
  const auto Fitting = llvm::find_if(IdleWhole, [&](const std::unique_ptr<Region> &Idle) {
    return Idle->Capacity >= Capacity && Idle->Capacity / 2 < Capacity;
  });
  if (Fitting != IdleWhole.end()) {
    std::unique_ptr<Region> Reused = std::move(*Fitting);
    IdleWhole.erase(Fitting);
    return Reused;
  }
  VYRE_TRY(std::unique_ptr<Allocation> Own, Allocation::create(Gpu, Capacity, Where));
  return std::make_unique<Region>(Region{Own.get(), 0, Capacity, std::move(Own)});
}

void BufferPool::trim(uint64_t Completed, uint64_t KeptBytes) {
  uint64_t IdleBytes = 0;
  for (std::unique_ptr<Region> &Idle : llvm::reverse(IdleWhole))
    if ((IdleBytes += Idle->Capacity) > KeptBytes && Idle->LastSubmission <= Completed)
      Idle.reset();
  llvm::erase(IdleWhole, nullptr);
}

} // namespace vyre::vulkan
