// One dispatch: its pipeline, its buffers and its commands.

#include "Gpu.h"

#include <algorithm>
#include <stdexcept>

using std::runtime_error;

class Gpu::Submission {
public:
  explicit Submission(const Gpu &On) : On(On), Device(On.Device) {}

  void createPipeline(const Dispatch &Work);
  /// Gives the buffer's mapped memory.
  const std::byte *upload(const Binding &Bound);
  void dispatch(const Dispatch &Work);

private:
  /// Creates a child of the device, and arranges for its destruction.
  template <typename Info, typename Handle>
  Handle make(VkResult (*Create)(VkDevice, const Info *, const VkAllocationCallbacks *, Handle *),
              void (*Destroy)(VkDevice, Handle, const VkAllocationCallbacks *),
              const Info &Request) {
    Handle Child = VK_NULL_HANDLE;
    check(Create(Device, &Request, nullptr, &Child), "creating a Vulkan object");
    Owned.push_back([=, this] { Destroy(Device, Child, nullptr); });
    return Child;
  }

  uint32_t subgroupSizeFor(const Dispatch &Work) const;
  uint32_t hostVisibleType(uint32_t Allowed) const;
  VkDescriptorSetLayout createSet(uint32_t Set, const std::vector<Binding> &Bindings);
  void record(VkCommandBuffer Commands, const Dispatch &Work) const;

  const Gpu &On;
  VkDevice Device;
  VkPipelineLayout Layout = VK_NULL_HANDLE;
  VkPipeline Pipeline = VK_NULL_HANDLE;
  /// The buffer parameters, then the hidden bindings.
  std::array<VkDescriptorSet, 2> Sets = {};
  Cleanups Owned;
};

/// The width to pin the subgroups to, or 0 where that is needless or the device has only one.
uint32_t Gpu::Submission::subgroupSizeFor(const Dispatch &Work) const {
  if (Work.SubgroupSize == 0 && Work.MaxSubgroupSize == 0)
    return 0;
  const uint32_t Usual = On.Vulkan11.subgroupSize;
  const uint32_t Width =
      Work.SubgroupSize != 0 ? Work.SubgroupSize : std::min(Usual, Work.MaxSubgroupSize);
  if (Width != Usual && (Width < On.Widths.minSubgroupSize || Width > On.Widths.maxSubgroupSize))
    throw runtime_error("the device has no subgroups of " + std::to_string(Width) + " lanes");
  if (On.Widths.minSubgroupSize == On.Widths.maxSubgroupSize)
    return 0;
  const auto [X, Y, Z] = Work.WorkgroupSize;
  if (uint64_t{X} * Y * Z > uint64_t{On.Widths.maxComputeWorkgroupSubgroups} * Width)
    throw runtime_error("the device's maxComputeWorkgroupSubgroups is too small");
  return Width;
}

VkDescriptorSetLayout Gpu::Submission::createSet(uint32_t Set,
                                                 const std::vector<Binding> &Bindings) {
  std::vector<VkDescriptorSetLayoutBinding> Slots;
  for (const Binding &Bound : Bindings)
    if (Bound.Set == Set)
      Slots.push_back({Bound.Slot, Bound.Descriptor, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  const auto Count = static_cast<uint32_t>(Slots.size());
  VkDescriptorSetLayout SetLayout =
      make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
           {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
            .bindingCount = Count,
            .pBindings = Slots.data()});

  // Room for every slot to be of either kind. A count of 0 is not allowed.
  const std::array<VkDescriptorPoolSize, 2> Room = {
      {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, Count + 1},
       {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, Count + 1}}};
  const VkDescriptorSetAllocateInfo Request = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                             {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                              .maxSets = 1,
                              .poolSizeCount = Room.size(),
                              .pPoolSizes = Room.data()}),
      .descriptorSetCount = 1,
      .pSetLayouts = &SetLayout};
  CHECK(vkAllocateDescriptorSets, Device, &Request, &Sets.at(Set));
  return SetLayout;
}

void Gpu::Submission::createPipeline(const Dispatch &Work) {
  const std::array SetLayouts = {createSet(0, Work.Bindings), createSet(1, Work.Bindings)};
  const VkPushConstantRange Pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                      static_cast<uint32_t>(Work.PushConstants.size())};
  Layout = make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                 .setLayoutCount = SetLayouts.size(),
                 .pSetLayouts = SetLayouts.data(),
                 .pushConstantRangeCount = Pushed.size > 0 ? 1U : 0U,
                 .pPushConstantRanges = &Pushed});
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT Width = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
      .requiredSubgroupSize = subgroupSizeFor(Work)};
  const bool IsPinned = Width.requiredSubgroupSize != 0;
  VkPipelineShaderStageCreateFlags Flags = 0;
  if (IsPinned && Work.WorkgroupSize[0] % Width.requiredSubgroupSize == 0)
    Flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
  const VkComputePipelineCreateInfo Info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = IsPinned ? &Width : nullptr,
                .flags = Flags,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = On.Shader,
                .pName = Work.EntryPoint.c_str()},
      .layout = Layout};
  CHECK(vkCreateComputePipelines, Device, VK_NULL_HANDLE, 1, &Info, nullptr, &Pipeline);
  Owned.emplace_back([this] { vkDestroyPipeline(Device, Pipeline, nullptr); });
}

uint32_t Gpu::Submission::hostVisibleType(uint32_t Allowed) const {
  constexpr VkMemoryPropertyFlags Wanted =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties Memory;
  vkGetPhysicalDeviceMemoryProperties(On.Physical, &Memory);
  for (uint32_t Index = 0; Index < Memory.memoryTypeCount; ++Index)
    if ((Allowed >> Index & 1) != 0 && (Memory.memoryTypes[Index].propertyFlags & Wanted) == Wanted)
      return Index;
  throw runtime_error("the device has no memory that the host can see");
}

const std::byte *Gpu::Submission::upload(const Binding &Bound) {
  VkBuffer Buffer =
      make(vkCreateBuffer, vkDestroyBuffer,
           {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
            .size = std::max<VkDeviceSize>((Bound.Contents->size() + 3) / 4 * 4, 16),
            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT});
  VkMemoryRequirements Needs;
  vkGetBufferMemoryRequirements(Device, Buffer, &Needs);
  VkDeviceMemory Memory = make(vkAllocateMemory, vkFreeMemory,
                               {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                .allocationSize = Needs.size,
                                .memoryTypeIndex = hostVisibleType(Needs.memoryTypeBits)});
  CHECK(vkBindBufferMemory, Device, Buffer, Memory, 0);
  void *Mapped = nullptr;
  CHECK(vkMapMemory, Device, Memory, 0, VK_WHOLE_SIZE, 0, &Mapped);
  std::ranges::copy(*Bound.Contents, static_cast<std::byte *>(Mapped));

  const VkDescriptorBufferInfo View = {Buffer, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet Write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = Sets.at(Bound.Set),
                                      .dstBinding = Bound.Slot,
                                      .descriptorCount = 1,
                                      .descriptorType = Bound.Descriptor,
                                      .pBufferInfo = &View};
  vkUpdateDescriptorSets(Device, 1, &Write, 0, nullptr);
  return static_cast<const std::byte *>(Mapped);
}

void Gpu::Submission::record(VkCommandBuffer Commands, const Dispatch &Work) const {
  const VkCommandBufferBeginInfo Begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer, Commands, &Begin);
  vkCmdBindPipeline(Commands, VK_PIPELINE_BIND_POINT_COMPUTE, Pipeline);
  vkCmdBindDescriptorSets(Commands, VK_PIPELINE_BIND_POINT_COMPUTE, Layout, 0, Sets.size(),
                          Sets.data(), 0, nullptr);
  if (!Work.PushConstants.empty())
    vkCmdPushConstants(Commands, Layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, Work.PushConstants.size(),
                       Work.PushConstants.data());
  vkCmdDispatch(Commands, Work.Workgroups[0], Work.Workgroups[1], Work.Workgroups[2]);
  const VkMemoryBarrier ToHost = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                  .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(Commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                       0, 1, &ToHost, 0, nullptr, 0, nullptr);
  CHECK(vkEndCommandBuffer, Commands);
}

void Gpu::Submission::dispatch(const Dispatch &Work) {
  const VkCommandBufferAllocateInfo Request = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = make(vkCreateCommandPool, vkDestroyCommandPool,
                          {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                           .queueFamilyIndex = On.ComputeFamily}),
      .commandBufferCount = 1};
  VkCommandBuffer Commands = VK_NULL_HANDLE;
  CHECK(vkAllocateCommandBuffers, Device, &Request, &Commands);
  record(Commands, Work);

  VkQueue Queue = VK_NULL_HANDLE;
  vkGetDeviceQueue(Device, On.ComputeFamily, 0, &Queue);
  const VkSubmitInfo Submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &Commands};
  CHECK(vkQueueSubmit, Queue, 1, &Submit, VK_NULL_HANDLE);
  CHECK(vkQueueWaitIdle, Queue);
}

void Gpu::run(const Dispatch &Work) const {
  if (!std::ranges::equal(Work.Workgroups, Limits.maxComputeWorkGroupCount, std::less_equal()))
    throw runtime_error("the device's maxComputeWorkGroupCount is too small");
  Submission One(*this);
  One.createPipeline(Work);
  std::vector<const std::byte *> Mapped;
  for (const Binding &Bound : Work.Bindings) {
    if (Bound.Contents->size() > Limits.maxStorageBufferRange)
      throw runtime_error("the device's maxStorageBufferRange is too small");
    Mapped.push_back(One.upload(Bound));
  }
  One.dispatch(Work);
  for (size_t Index = 0; Index < Mapped.size(); ++Index) {
    std::vector<std::byte> &Contents = *Work.Bindings[Index].Contents;
    std::copy_n(Mapped[Index], Contents.size(), Contents.begin());
  }
}
