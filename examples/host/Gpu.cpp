#include "Gpu.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <stdexcept>

using std::runtime_error;

static void check(VkResult Result, const std::string &Call) {
  if (Result != VK_SUCCESS)
    throw runtime_error(Call + " failed with VkResult " + std::to_string(Result));
}

#define CHECK(Function, ...) check(Function(__VA_ARGS__), #Function)

namespace {

class Gpu {
public:
  ~Gpu() {
    for (const std::function<void()> &Undo : std::views::reverse(Cleanups))
      Undo();
  }

  void findDevice();
  void checkLimits(const Requirements &Needs, const Dispatch &Work) const;
  void openDevice(const std::vector<std::string> &Features);
  void createPipeline(const Dispatch &Work);
  /// Gives the buffer's mapped memory.
  const uint32_t *upload(const Binding &Bound);
  void dispatch(const Dispatch &Work);

private:
  /// Creates a child of the device, and arranges for its destruction.
  template <typename Info, typename Handle>
  Handle make(VkResult (*Create)(VkDevice, const Info *, const VkAllocationCallbacks *, Handle *),
              void (*Destroy)(VkDevice, Handle, const VkAllocationCallbacks *),
              const Info &Request) {
    Handle Child = VK_NULL_HANDLE;
    check(Create(Device, &Request, nullptr, &Child), "creating a Vulkan object");
    Cleanups.push_back([=, this] { Destroy(Device, Child, nullptr); });
    return Child;
  }

  uint32_t computeFamily() const;
  uint32_t hostVisibleType(uint32_t Allowed) const;
  VkDescriptorSetLayout createSet(uint32_t Set, const std::vector<Binding> &Bindings);
  void record(VkCommandBuffer Commands, const Dispatch &Work) const;

  std::vector<std::function<void()>> Cleanups;
  VkPhysicalDevice Physical = VK_NULL_HANDLE;
  VkDevice Device = VK_NULL_HANDLE;
  VkPipelineLayout Layout = VK_NULL_HANDLE;
  VkPipeline Pipeline = VK_NULL_HANDLE;
  /// The buffer parameters, then the hidden bindings.
  std::array<VkDescriptorSet, 2> Sets = {};
};

} // namespace

void Gpu::findDevice() {
  const VkApplicationInfo Application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &Application};
  VkInstance Instance = VK_NULL_HANDLE;
  CHECK(vkCreateInstance, &Info, nullptr, &Instance);
  Cleanups.emplace_back([=] { vkDestroyInstance(Instance, nullptr); });

  uint32_t Count = 1;
  if (vkEnumeratePhysicalDevices(Instance, &Count, &Physical) < VK_SUCCESS || Count == 0)
    throw runtime_error("there is no Vulkan device");
}

void Gpu::checkLimits(const Requirements &Needs, const Dispatch &Work) const {
  VkPhysicalDeviceProperties Properties;
  vkGetPhysicalDeviceProperties(Physical, &Properties);
  if (Properties.apiVersion < VK_API_VERSION_1_2)
    throw runtime_error("the device is older than Vulkan 1.2");

  const VkPhysicalDeviceLimits &Has = Properties.limits;
  const std::map<std::string, const uint32_t *> Limits = {
      {"maxComputeWorkGroupInvocations", &Has.maxComputeWorkGroupInvocations},
      {"maxComputeWorkGroupSize", Has.maxComputeWorkGroupSize},
      {"maxComputeSharedMemorySize", &Has.maxComputeSharedMemorySize},
      {"maxPushConstantsSize", &Has.maxPushConstantsSize},
      {"maxUniformBufferRange", &Has.maxUniformBufferRange},
      {"maxPerStageDescriptorStorageBuffers", &Has.maxPerStageDescriptorStorageBuffers},
      {"maxPerStageDescriptorUniformBuffers", &Has.maxPerStageDescriptorUniformBuffers}};
  const auto Require = [](bool IsMet, const std::string &Name) {
    if (!IsMet)
      throw runtime_error("the device's " + Name + " is too small");
  };
  for (const auto &[Name, Least] : Needs.Limits)
    Require(std::equal(Least.begin(), Least.end(), Limits.at(Name), std::less_equal()), Name);
  Require(std::ranges::equal(Work.Workgroups, Has.maxComputeWorkGroupCount, std::less_equal()),
          "maxComputeWorkGroupCount");
  for (const Binding &Bound : Work.Bindings)
    Require(Bound.Contents->size() <= Has.maxStorageBufferRange / 4, "maxStorageBufferRange");
}

uint32_t Gpu::computeFamily() const {
  uint32_t Count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(Physical, &Count, nullptr);
  std::vector<VkQueueFamilyProperties> Families(Count);
  vkGetPhysicalDeviceQueueFamilyProperties(Physical, &Count, Families.data());
  for (uint32_t Index = 0; Index < Count; ++Index)
    if ((Families[Index].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0)
      return Index;
  throw runtime_error("the device cannot compute");
}

void Gpu::openDevice(const std::vector<std::string> &Features) {
  VkPhysicalDeviceFloatControlsProperties Floats = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
  VkPhysicalDeviceProperties2 Properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                            .pNext = &Floats};
  vkGetPhysicalDeviceProperties2(Physical, &Properties);
  const std::map<std::string, VkBool32> Offered = {
      {"uniformBufferStandardLayout", VK_TRUE}, // Vulkan 1.2 guarantees it.
      {"shaderSignedZeroInfNanPreserveFloat32", Floats.shaderSignedZeroInfNanPreserveFloat32},
      {"shaderRoundingModeRTEFloat32", Floats.shaderRoundingModeRTEFloat32}};
  for (const std::string &Name : Features)
    if (!Offered.contains(Name) || Offered.at(Name) == VK_FALSE)
      throw runtime_error("this host cannot provide the feature " + Name);

  const VkPhysicalDeviceVulkan12Features Enabled = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .uniformBufferStandardLayout = VK_TRUE};
  const float Priority = 1;
  const VkDeviceQueueCreateInfo Queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = computeFamily(),
                                         .queueCount = 1,
                                         .pQueuePriorities = &Priority};
  const VkDeviceCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &Enabled,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &Queue};
  CHECK(vkCreateDevice, Physical, &Info, nullptr, &Device);
  Cleanups.emplace_back([this] { vkDestroyDevice(Device, nullptr); });
}

VkDescriptorSetLayout Gpu::createSet(uint32_t Set, const std::vector<Binding> &Bindings) {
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

void Gpu::createPipeline(const Dispatch &Work) {
  const std::array SetLayouts = {createSet(0, Work.Bindings), createSet(1, Work.Bindings)};
  const VkPushConstantRange Pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                      static_cast<uint32_t>(Work.PushConstants.size() * 4)};
  Layout = make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                 .setLayoutCount = SetLayouts.size(),
                 .pSetLayouts = SetLayouts.data(),
                 .pushConstantRangeCount = Pushed.size > 0 ? 1U : 0U,
                 .pPushConstantRanges = &Pushed});
  VkShaderModule Shader = make(vkCreateShaderModule, vkDestroyShaderModule,
                               {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                .codeSize = Work.Spirv.size() * 4,
                                .pCode = Work.Spirv.data()});
  const VkComputePipelineCreateInfo Info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = Shader,
                .pName = Work.EntryPoint.c_str()},
      .layout = Layout};
  CHECK(vkCreateComputePipelines, Device, VK_NULL_HANDLE, 1, &Info, nullptr, &Pipeline);
  Cleanups.emplace_back([this] { vkDestroyPipeline(Device, Pipeline, nullptr); });
}

uint32_t Gpu::hostVisibleType(uint32_t Allowed) const {
  constexpr VkMemoryPropertyFlags Wanted =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties Memory;
  vkGetPhysicalDeviceMemoryProperties(Physical, &Memory);
  for (uint32_t Index = 0; Index < Memory.memoryTypeCount; ++Index)
    if ((Allowed >> Index & 1) != 0 && (Memory.memoryTypes[Index].propertyFlags & Wanted) == Wanted)
      return Index;
  throw runtime_error("the device has no memory that the host can see");
}

const uint32_t *Gpu::upload(const Binding &Bound) {
  VkBuffer Buffer =
      make(vkCreateBuffer, vkDestroyBuffer,
           {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
            .size = std::max<VkDeviceSize>(Bound.Contents->size() * 4, 16),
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
  std::ranges::copy(*Bound.Contents, static_cast<uint32_t *>(Mapped));

  const VkDescriptorBufferInfo View = {Buffer, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet Write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = Sets.at(Bound.Set),
                                      .dstBinding = Bound.Slot,
                                      .descriptorCount = 1,
                                      .descriptorType = Bound.Descriptor,
                                      .pBufferInfo = &View};
  vkUpdateDescriptorSets(Device, 1, &Write, 0, nullptr);
  return static_cast<const uint32_t *>(Mapped);
}

void Gpu::record(VkCommandBuffer Commands, const Dispatch &Work) const {
  const VkCommandBufferBeginInfo Begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer, Commands, &Begin);
  vkCmdBindPipeline(Commands, VK_PIPELINE_BIND_POINT_COMPUTE, Pipeline);
  vkCmdBindDescriptorSets(Commands, VK_PIPELINE_BIND_POINT_COMPUTE, Layout, 0, Sets.size(),
                          Sets.data(), 0, nullptr);
  if (!Work.PushConstants.empty())
    vkCmdPushConstants(Commands, Layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       Work.PushConstants.size() * 4, Work.PushConstants.data());
  vkCmdDispatch(Commands, Work.Workgroups[0], Work.Workgroups[1], Work.Workgroups[2]);
  const VkMemoryBarrier ToHost = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                  .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(Commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                       0, 1, &ToHost, 0, nullptr, 0, nullptr);
  CHECK(vkEndCommandBuffer, Commands);
}

void Gpu::dispatch(const Dispatch &Work) {
  const VkCommandBufferAllocateInfo Request = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = make(vkCreateCommandPool, vkDestroyCommandPool,
                          {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                           .queueFamilyIndex = computeFamily()}),
      .commandBufferCount = 1};
  VkCommandBuffer Commands = VK_NULL_HANDLE;
  CHECK(vkAllocateCommandBuffers, Device, &Request, &Commands);
  record(Commands, Work);

  VkQueue Queue = VK_NULL_HANDLE;
  vkGetDeviceQueue(Device, computeFamily(), 0, &Queue);
  const VkSubmitInfo Submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &Commands};
  CHECK(vkQueueSubmit, Queue, 1, &Submit, VK_NULL_HANDLE);
  CHECK(vkQueueWaitIdle, Queue);
}

void runOnGpu(const Dispatch &Work, const Requirements &Needs) {
  Gpu First;
  First.findDevice();
  First.checkLimits(Needs, Work);
  First.openDevice(Needs.Features);
  First.createPipeline(Work);
  std::vector<const uint32_t *> Mapped;
  for (const Binding &Bound : Work.Bindings)
    Mapped.push_back(First.upload(Bound));
  First.dispatch(Work);
  for (size_t Index = 0; Index < Mapped.size(); ++Index) {
    std::vector<uint32_t> &Contents = *Work.Bindings[Index].Contents;
    std::copy_n(Mapped[Index], Contents.size(), Contents.begin());
  }
}
