#include "Launch.h"
#include "vyre/Plan/Requirements.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <cassert>

namespace vyre::vulkan {

Expected<Launch> Launch::prepare(const LogicalDevice &Gpu, Device &Owner,
                                 const DispatchCommand &Dispatch) {
  Launch Self(Gpu, Dispatch);
  const EntryPoint &Entry = Self.Code->entry();
  assert(Dispatch.Parameters.size() == Entry.Parameters.Bytes && "not this kernel's block");
  if (!Dispatch.Indirect.Source)
    VYRE_CHECK(checkWorkgroupCounts(Entry, Dispatch.Workgroups, Gpu.limits()));
  if (Entry.Parameters.Via == Delivery::Uniform) {
    VYRE_TRY(Self.UniformBlock, Owner.allocate(Dispatch.Parameters.size()));
    VYRE_CHECK(Owner.write(*Self.UniformBlock, Dispatch.Parameters));
  }
  VYRE_CHECK(Self.allocateSets());

  ArrayRef<DeviceBuffer *> Unbound = Dispatch.Buffers;
  for (const Binding &Bound : Entry.Bindings) {
    if (Bound.Role == BindingRole::Parameters) {
      Self.bind(Bound, Allocation::from(*Self.UniformBlock));
      continue;
    }
    Self.bind(Bound, Allocation::from(*Unbound.front()));
    Unbound = Unbound.drop_front();
  }
  assert(Unbound.empty() && "more buffers than bindings");
  return Self;
}

Error Launch::allocateSets() {
  const std::vector<Binding> &Bindings = Code->entry().Bindings;
  if (Bindings.empty())
    return Error::success();
  SmallVector<VkDescriptorPoolSize> Sizes;
  for (const Binding &Bound : Bindings)
    Sizes.push_back({descriptorType(Bound.Descriptor), 1});
  const VkDescriptorPoolCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                           .maxSets = SetCount,
                                           .poolSizeCount = count32(Sizes),
                                           .pPoolSizes = Sizes.data()};
  VYRE_TRY(Pool, Gpu->make<OwnedDescriptorPool>(VYRE_VK(vkCreateDescriptorPool), &Info));

  for (const Binding &Bound : Bindings) {
    if (Sets[Bound.Set])
      continue;
    VkDescriptorSetLayout Layout = Code->setLayout(Bound.Set);
    const VkDescriptorSetAllocateInfo Request = {.sType =
                                                     VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                                 .descriptorPool = Pool.get(),
                                                 .descriptorSetCount = 1,
                                                 .pSetLayouts = &Layout};
    VYRE_CHECK(Gpu->call(VYRE_VK(vkAllocateDescriptorSets), &Request, &Sets[Bound.Set]));
  }
  return Error::success();
}

void Launch::bind(const Binding &Bound, const Allocation &Memory) const {
  // A buffer that fills the range may have padding past it.
  const VkDescriptorBufferInfo View = {
      .buffer = Memory.handle(),
      .range = std::min<uint64_t>(Memory.paddedSize(), bindingRange(Bound, Gpu->limits()))};
  const VkWriteDescriptorSet Write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = Sets[Bound.Set],
                                      .dstBinding = Bound.Slot,
                                      .descriptorCount = 1,
                                      .descriptorType = descriptorType(Bound.Descriptor),
                                      .pBufferInfo = &View};
  Gpu->api().vkUpdateDescriptorSets(Gpu->handle(), 1, &Write, 0, nullptr);
}

void Launch::record(VkCommandBuffer Commands) const {
  const auto [Counts, Offset] = Dispatch->Indirect;
  if (!Counts && llvm::is_contained(Dispatch->Workgroups, 0U))
    return;
  const VolkDeviceTable &Api = Gpu->api();
  Api.vkCmdBindPipeline(Commands, VK_PIPELINE_BIND_POINT_COMPUTE, Code->handle());
  for (uint32_t Set = 0; Set < SetCount; ++Set)
    if (Sets[Set])
      Api.vkCmdBindDescriptorSets(Commands, VK_PIPELINE_BIND_POINT_COMPUTE, Code->layout(), Set, 1,
                                  &Sets[Set], 0, nullptr);
  if (Code->pushConstantBytes() > 0)
    Api.vkCmdPushConstants(Commands, Code->layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           Code->pushConstantBytes(), Dispatch->Parameters.data());
  const auto [X, Y, Z] = Dispatch->Workgroups;
  if (Counts)
    Api.vkCmdDispatchIndirect(Commands, Allocation::from(*Counts).handle(), Offset);
  else
    Api.vkCmdDispatch(Commands, X, Y, Z);
}

} // namespace vyre::vulkan
