#include "LogicalDevice.h"
#include "FeatureChain.h"

#include <utility>

namespace vyre::vulkan {

static Expected<VkDevice> createHandle(const PhysicalDevice &Physical) {
  FeatureChain Features(Physical.Description.Features);
  if (Physical.ControlsSubgroups)
    Features.enableSubgroupControl();
  if (Physical.ControlsRobustness)
    Features.enablePipelineRobustness();
  SmallVector<const char *> Extensions(Features.extensions());
  // Vulkan demands this of whoever opens such a device. What the subset lacks concerns drawing.
  if (Physical.IsPortabilitySubset)
    Extensions.push_back(PortabilitySubset);
  const float Priority = 1;
  const VkDeviceQueueCreateInfo Queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = Physical.QueueFamily,
                                         .queueCount = 1,
                                         .pQueuePriorities = &Priority};
  const VkDeviceCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = Features.head(),
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &Queue,
                                   .enabledExtensionCount = count32(Extensions),
                                   .ppEnabledExtensionNames = Extensions.data()};
  VkDevice Handle = VK_NULL_HANDLE;
  VYRE_CHECK(check(vkCreateDevice(Physical.Handle, &Info, nullptr, &Handle), "vkCreateDevice"));
  return Handle;
}

Expected<std::unique_ptr<LogicalDevice>>
LogicalDevice::create(const Instance &Root, const PhysicalDevice &Physical, ValidationLog &Log) {
  VYRE_TRY(VkDevice Handle, createHandle(Physical));
  auto Self = std::make_unique<LogicalDevice>(Physical, Log, Handle);
  if (Root.validates())
    Self->InsertLabel = vkCmdInsertDebugUtilsLabelEXT;
  return Self;
}

LogicalDevice::LogicalDevice(PhysicalDevice Physical, ValidationLog &Log, VkDevice Handle)
    : Physical(std::move(Physical)), Log(Log), Handle(Handle) {
  volkLoadDeviceTable(&Api, Handle);
  Api.vkGetDeviceQueue(Handle, physical().QueueFamily, 0, &Queue);
}

LogicalDevice::~LogicalDevice() { Api.vkDestroyDevice(Handle, nullptr); }

void LogicalDevice::insertLabel(VkCommandBuffer Commands, const std::string &Label) const {
  const VkDebugUtilsLabelEXT Info = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                     .pLabelName = Label.c_str()};
  if (InsertLabel)
    InsertLabel(Commands, &Info);
}

Error LogicalDevice::check(VkResult Result, StringRef Call) const {
  // The layer's words explain a failed call better than its result does.
  VYRE_CHECK(Log.take());
  return vulkan::check(Result, Call);
}

} // namespace vyre::vulkan
