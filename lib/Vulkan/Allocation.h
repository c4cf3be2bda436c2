// A Vulkan buffer with memory of its own.

#ifndef VYRE_LIB_VULKAN_ALLOCATION_H
#define VYRE_LIB_VULKAN_ALLOCATION_H

#include "LogicalDevice.h"

#include <cstddef>
#include <memory>

namespace vyre::vulkan {

enum class Placement : uint8_t {
  /// Device-local, and mapped where the host can read it at full speed.
  Resident,
  /// Device-local and never mapped.
  Unmapped,
  /// Mapped, for copies between the host and the other two.
  Staging,
};

class Allocation {
public:
  /// `Bytes` is a multiple of the device's alignment.
  static Expected<std::unique_ptr<Allocation>> create(const LogicalDevice &Gpu, uint64_t Bytes,
                                                      Placement Where);

  explicit Allocation(const LogicalDevice &Gpu) : Gpu(Gpu) {}

  VkBuffer handle() const { return Handle.get(); }
  /// 0 for staging memory, and on a device without addresses.
  VkDeviceAddress address() const { return Address; }

  bool isMapped() const { return Mapping != nullptr; }
  /// Both reach a mapped range that the device is not using.
  Error store(ArrayRef<std::byte> From, uint64_t Offset) const;
  Error load(MutableArrayRef<std::byte> To, uint64_t Offset) const;
  /// The same in place: map() shows what the device wrote, and flush() hands back what the host
  /// did.
  Expected<MutableArrayRef<std::byte>> map(uint64_t Offset, uint64_t Bytes) const;
  Error flush(uint64_t Offset, uint64_t Bytes) const;

private:
  Error bindMemory(Placement Where, bool HasAddress);
  VkMappedMemoryRange granulesOf(uint64_t Offset, uint64_t Bytes) const;

  const LogicalDevice &Gpu;
  OwnedMemory Memory;
  OwnedBuffer Handle;
  void *Mapping = nullptr;
  VkDeviceAddress Address = 0;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_ALLOCATION_H
