#include "LogicalDevice.h"
#include "FeatureChain.h"

#include <utility>

namespace vyre::vulkan {

static Expected<VkDevice> createHandle(const PhysicalDevice &Physical) {
  FeatureChain Features(Physical.Description.Features);
  if (Physical.ControlsSubgroups)
    Features.enableSubgroupControl();
  const float Priority = 1;
  const VkDeviceQueueCreateInfo Queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = Physical.QueueFamily,
                                         .queueCount = 1,
                                         .pQueuePriorities = &Priority};
  const VkDeviceCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = Features.head(),
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &Queue,
                                   .enabledExtensionCount = count32(Features.extensions()),
                                   .ppEnabledExtensionNames = Features.extensions().data()};
  VkDevice Handle = VK_NULL_HANDLE;
  VYRE_CHECK(check(vkCreateDevice(Physical.Handle, &Info, nullptr, &Handle), "vkCreateDevice"));
  return Handle;
}

Expected<std::unique_ptr<LogicalDevice>> LogicalDevice::create(const PhysicalDevice &Physical,
                                                               ValidationLog &Log) {
  VYRE_TRY(VkDevice Handle, createHandle(Physical));
  auto Self = std::make_unique<LogicalDevice>(Physical, Log, Handle);
  const VkCommandPoolCreateInfo Pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                        .queueFamilyIndex = Physical.QueueFamily};
  VYRE_TRY(Self->CommandPool, Self->make<OwnedCommandPool>(VYRE_VK(vkCreateCommandPool), &Pool));
  return Self;
}

LogicalDevice::LogicalDevice(PhysicalDevice Physical, ValidationLog &Log, VkDevice Handle)
    : Physical(std::move(Physical)), Log(Log), Handle(Handle) {
  volkLoadDeviceTable(&Api, Handle);
  Api.vkGetDeviceQueue(Handle, physical().QueueFamily, 0, &Queue);
}

LogicalDevice::~LogicalDevice() {
  CommandPool.reset();
  Api.vkDestroyDevice(Handle, nullptr);
}

Error LogicalDevice::check(VkResult Result, StringRef Call) const {
  // The layer's words explain a failed call better than its result does.
  VYRE_CHECK(Log.take());
  return vulkan::check(Result, Call);
}

} // namespace vyre::vulkan
