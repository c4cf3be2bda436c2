// A Vulkan buffer with memory of its own.

#ifndef VYRE_LIB_VULKAN_ALLOCATION_H
#define VYRE_LIB_VULKAN_ALLOCATION_H

#include "LogicalDevice.h"
#include "vyre/Runtime/Device.h"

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

class Allocation final : public DeviceBuffer {
public:
  static Expected<std::unique_ptr<Allocation>> create(const LogicalDevice &Gpu, uint64_t Bytes,
                                                      Placement Where);

  Allocation(const LogicalDevice &Gpu, uint64_t Bytes) : DeviceBuffer(Bytes), Gpu(Gpu) {}

  static const Allocation &from(const DeviceBuffer &Memory) {
    return static_cast<const Allocation &>(Memory);
  }

  VkBuffer handle() const { return Handle.get(); }

  /// Never 0, and a whole number of the 16-byte vectors that kernels move.
  uint64_t paddedSize() const;

  bool isMapped() const { return Mapping != nullptr; }
  /// Both reach the start of a mapped buffer that the device is not using.
  Error store(ArrayRef<std::byte> From, uint64_t Offset = 0) const;
  Error load(MutableArrayRef<std::byte> To, uint64_t Offset = 0) const;

private:
  Error bindMemory(Placement Where);
  VkMappedMemoryRange wholeMapping() const;

  const LogicalDevice &Gpu;
  OwnedMemory Memory;
  OwnedBuffer Handle;
  void *Mapping = nullptr;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_ALLOCATION_H
