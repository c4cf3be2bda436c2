// The descriptor sets of one command buffer. Launches that bind the same ranges share a set.

#ifndef VYRE_LIB_VULKAN_DESCRIPTORS_H
#define VYRE_LIB_VULKAN_DESCRIPTORS_H

#include "LogicalDevice.h"

#include "llvm/ADT/StringMap.h"

#include <vector>

namespace vyre::vulkan {

class Descriptors {
public:
  explicit Descriptors(const LogicalDevice &Gpu) : Gpu(Gpu) {}

  /// `Ranges` has one entry for each of the layout's `Slots`, of which there is at least one.
  Expected<VkDescriptorSet> setFor(VkDescriptorSetLayout Layout,
                                   ArrayRef<VkDescriptorSetLayoutBinding> Slots,
                                   ArrayRef<VkDescriptorBufferInfo> Ranges);

  /// Once the device has finished with every set.
  Error reset();

private:
  struct Pool {
    OwnedDescriptorPool Handle;
    /// Of each type. Every set takes at least one, so this bounds the sets too.
    uint32_t Capacity;
    uint32_t Used = 0;
  };

  Expected<VkDescriptorSet> allocate(VkDescriptorSetLayout Layout, uint32_t Count);

  const LogicalDevice &Gpu;
  std::vector<Pool> Pools;
  /// By the bytes of the layout's handle and of the ranges.
  llvm::StringMap<VkDescriptorSet> Written;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_DESCRIPTORS_H
