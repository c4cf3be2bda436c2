// For a program that also talks to Vulkan itself. Every Device and DeviceBuffer here must come from
// openVulkanDevice().

#ifndef VYRE_VULKAN_NATIVE_H
#define VYRE_VULKAN_NATIVE_H

#include "vyre/Runtime/Device.h"

#include <vulkan/vulkan_core.h>

#include <memory>

namespace vyre {

/// The device keeps owning these. It uses the queue only during calls to it.
struct NativeHandles {
  VkInstance Instance;
  VkPhysicalDevice PhysicalDevice;
  VkDevice Device;
  VkQueue Queue;
  uint32_t QueueFamily;
};

NativeHandles nativeHandlesOf(Device &Gpu);

/// Where a buffer lies. It may share its VkBuffer with others.
VkDescriptorBufferInfo nativeRangeOf(const DeviceBuffer &Memory);

/// What recorded commands need while they run.
class Recording {
public:
  virtual ~Recording() = default;
};

/// Adds commands to a command buffer that is being recorded, and submits nothing of it. They wait
/// for all transfers and dispatches before them on the queue, and later ones and the host see their
/// results. Keep the result, the buffers and the kernels until the last submission is complete.
Expected<std::unique_ptr<Recording>> recordInto(VkCommandBuffer Into, Device &Gpu,
                                                ArrayRef<Command> Commands);

} // namespace vyre

#endif // VYRE_VULKAN_NATIVE_H
