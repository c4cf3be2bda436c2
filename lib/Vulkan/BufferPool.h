// Lends out ranges of memory. Allocating from Vulkan takes longer than a small job, so small ranges
// are cut from shared slabs, and all ranges are reused.

#ifndef VYRE_LIB_VULKAN_BUFFERPOOL_H
#define VYRE_LIB_VULKAN_BUFFERPOOL_H

#include "Allocation.h"
#include "Barriers.h"
#include "vyre/Runtime/Device.h"

#include "llvm/Support/MathExtras.h"

#include <map>
#include <memory>
#include <vector>

namespace vyre::vulkan {

class BufferPool;
struct Region;

struct RegionReturner {
  BufferPool *Pool = nullptr;
  void operator()(Region *Lent) const;
};

/// Goes back to its pool, even while the device uses it: its history orders the next user's work.
using Lease = std::unique_ptr<Region, RegionReturner>;

struct Region {
  const Allocation *Memory;
  uint64_t Offset;
  uint64_t Capacity;
  /// Null for a part of a slab.
  std::unique_ptr<Allocation> Own = nullptr;

  History Uses = {};
  /// The number of the last submission that used it.
  uint64_t LastSubmission = 0;

  /// A copy that the host can read, made at the end of a submission that writes a small region.
  Lease Mirror = nullptr;
  enum class Mirroring : uint8_t { Stale, Due, Current, Never } Mirrored = Mirroring::Stale;

  Error store(ArrayRef<std::byte> From, uint64_t At = 0) const {
    return Memory->store(From, Offset + At);
  }
  Error load(MutableArrayRef<std::byte> To, uint64_t At = 0) const {
    return Memory->load(To, Offset + At);
  }
};

class BufferPool {
public:
  /// Regions up to this size are parts of slabs, and last as long as the pool.
  static constexpr uint64_t LargestSharedBytes = uint64_t{512} << 10;

  BufferPool(const LogicalDevice &Gpu, Placement Where) : Gpu(Gpu), Where(Where) {}

  Expected<Lease> take(uint64_t Bytes, uint64_t LeastAlignment = 1);

  /// Frees idle regions that have memory of their own, the oldest first, until at most `KeptBytes`
  /// are left. It spares those that submissions after `Completed` use.
  void trim(uint64_t Completed, uint64_t KeptBytes);

private:
  friend struct RegionReturner;

  Expected<std::unique_ptr<Region>> takeShared(uint64_t Capacity);
  Expected<std::unique_ptr<Region>> takeWhole(uint64_t Capacity);

  const LogicalDevice &Gpu;
  Placement Where;
  std::vector<std::unique_ptr<Allocation>> Slabs;
  /// What is left of the last slab.
  uint64_t SlabBytesLeft = 0;
  /// By capacity, which is a power of two.
  std::map<uint64_t, std::vector<std::unique_ptr<Region>>> IdleShared;
  std::vector<std::unique_ptr<Region>> IdleWhole;
};

struct Pools {
  /// Declared first, since it lends the mirrors to the other.
  BufferPool Host;
  BufferPool Device;
};

class PooledBuffer final : public DeviceBuffer {
public:
  PooledBuffer(uint64_t Bytes, Lease Lent) : DeviceBuffer(Bytes), Lent(std::move(Lent)) {}

  static Region &regionOf(const DeviceBuffer &Memory) {
    return *static_cast<const PooledBuffer &>(Memory).Lent;
  }

private:
  Lease Lent;
};

/// Never 0, and a whole number of the 16-byte vectors that kernels move. A region holds this much.
inline uint64_t paddedSize(uint64_t Bytes) {
  return llvm::alignTo(std::max<uint64_t>(Bytes, 1), 16);
}

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_BUFFERPOOL_H
