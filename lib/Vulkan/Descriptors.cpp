#include "Descriptors.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"

#include <algorithm>
#include <array>

namespace vyre::vulkan {

Expected<VkDescriptorSet> Descriptors::allocate(VkDescriptorSetLayout Layout, uint32_t Count) {
  auto Roomy =
      llvm::find_if(Pools, [&](const Pool &Each) { return Each.Capacity - Each.Used >= Count; });
  if (Roomy == Pools.end()) {
    const uint32_t Capacity = std::max(Count, Pools.empty() ? 64 : 2 * Pools.back().Capacity);
    const std::array<VkDescriptorPoolSize, 2> Sizes = {
        {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, Capacity},
         {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, Capacity}}};
    const VkDescriptorPoolCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = Capacity,
                                             .poolSizeCount = count32(Sizes),
                                             .pPoolSizes = Sizes.data()};
    VYRE_TRY(auto Handle, Gpu.make<OwnedDescriptorPool>(VYRE_VK(vkCreateDescriptorPool), &Info));
    Roomy = Pools.insert(Pools.end(), {std::move(Handle), Capacity});
  }
  Roomy->Used += Count;
  const VkDescriptorSetAllocateInfo Request = {.sType =
                                                   VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                               .descriptorPool = Roomy->Handle.get(),
                                               .descriptorSetCount = 1,
                                               .pSetLayouts = &Layout};
  VkDescriptorSet Set = VK_NULL_HANDLE;
  VYRE_CHECK(Gpu.call(VYRE_VK(vkAllocateDescriptorSets), &Request, &Set));
  return Set;
}

Expected<VkDescriptorSet> Descriptors::setFor(VkDescriptorSetLayout Layout,
                                              ArrayRef<VkDescriptorSetLayoutBinding> Slots,
                                              ArrayRef<VkDescriptorBufferInfo> Ranges) {
  llvm::SmallString<256> Key(charactersOf(ArrayRef(Layout)));
  Key += charactersOf(Ranges);
  VkDescriptorSet &Set = Written[Key];
  if (Set)
    return Set;
  VYRE_TRY(Set, allocate(Layout, count32(Slots)));
  SmallVector<VkWriteDescriptorSet, 8> Writes;
  for (size_t Index = 0; Index < Slots.size(); ++Index)
    Writes.push_back({.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                      .dstSet = Set,
                      .dstBinding = Slots[Index].binding,
                      .descriptorCount = 1,
                      .descriptorType = Slots[Index].descriptorType,
                      .pBufferInfo = &Ranges[Index]});
  Gpu.api().vkUpdateDescriptorSets(Gpu.handle(), count32(Writes), Writes.data(), 0, nullptr);
  return Set;
}

Error Descriptors::reset() {
  Written.clear();
  for (Pool &Each : Pools)
    if (std::exchange(Each.Used, 0) > 0)
      VYRE_CHECK(Gpu.call(VYRE_VK(vkResetDescriptorPool), Each.Handle.get(), 0));
  return Error::success();
}

} // namespace vyre::vulkan
