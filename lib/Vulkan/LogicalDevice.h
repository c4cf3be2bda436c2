// An open VkDevice with its function table, and owners for the objects that it creates.

#ifndef VYRE_LIB_VULKAN_LOGICALDEVICE_H
#define VYRE_LIB_VULKAN_LOGICALDEVICE_H

#include "PhysicalDevice.h"

#include <memory>
#include <string>
#include <type_traits>

namespace vyre::vulkan {

class LogicalDevice;

template <auto Destroy>
struct ChildDeleter {
  const LogicalDevice *Parent = nullptr;

  template <typename Handle>
  void operator()(Handle Child) const;
};

/// Owning an object does not wait for the device to finish with it.
template <typename Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, ChildDeleter<Destroy>>;

using OwnedBuffer = Owned<VkBuffer, &VolkDeviceTable::vkDestroyBuffer>;
using OwnedCommandPool = Owned<VkCommandPool, &VolkDeviceTable::vkDestroyCommandPool>;
using OwnedDescriptorPool = Owned<VkDescriptorPool, &VolkDeviceTable::vkDestroyDescriptorPool>;
using OwnedFence = Owned<VkFence, &VolkDeviceTable::vkDestroyFence>;
using OwnedMemory = Owned<VkDeviceMemory, &VolkDeviceTable::vkFreeMemory>;
using OwnedPipeline = Owned<VkPipeline, &VolkDeviceTable::vkDestroyPipeline>;
using OwnedPipelineCache = Owned<VkPipelineCache, &VolkDeviceTable::vkDestroyPipelineCache>;
using OwnedPipelineLayout = Owned<VkPipelineLayout, &VolkDeviceTable::vkDestroyPipelineLayout>;
using OwnedQueryPool = Owned<VkQueryPool, &VolkDeviceTable::vkDestroyQueryPool>;
using OwnedSetLayout = Owned<VkDescriptorSetLayout, &VolkDeviceTable::vkDestroyDescriptorSetLayout>;
using OwnedShader = Owned<VkShaderModule, &VolkDeviceTable::vkDestroyShaderModule>;

/// An entry of the function table, with its name for messages. VYRE_VK(vkMapMemory) makes one.
template <typename Pointer>
struct DeviceFunction {
  StringRef Name;
  Pointer VolkDeviceTable::*Entry;
};

#define VYRE_VK(Name)                                                                              \
  ::vyre::vulkan::DeviceFunction<PFN_##Name> { #Name, &VolkDeviceTable::Name }

class LogicalDevice {
public:
  /// Enables every Feature that the device has. The log must outlive the result.
  static Expected<std::unique_ptr<LogicalDevice>>
  create(const Instance &Root, const PhysicalDevice &Physical, ValidationLog &Log);

  LogicalDevice(PhysicalDevice Physical, ValidationLog &Log, VkDevice Handle);
  LogicalDevice(const LogicalDevice &) = delete;
  LogicalDevice &operator=(const LogicalDevice &) = delete;
  ~LogicalDevice();

  const PhysicalDevice &physical() const { return Physical; }
  const Target &limits() const { return Physical.Description; }
  /// Every call on the device goes through this table.
  const VolkDeviceTable &api() const { return Api; }
  VolkDeviceTable &api() { return Api; }
  VkDevice handle() const { return Handle; }
  VkQueue queue() const { return Queue; }

  /// Names the commands that follow, where debug utilities listen.
  void insertLabel(VkCommandBuffer Commands, const std::string &Label) const;

  /// Also fails on what the validation layer has reported since the last check, so that work
  /// which it objects to never reaches the queue.
  Error check(VkResult Result, StringRef Call) const;

  /// Calls a function whose first argument is the device.
  template <typename Pointer, typename... Ts>
  Error call(DeviceFunction<Pointer> Function, Ts... Arguments) const {
    return check((Api.*Function.Entry)(Handle, Arguments...), Function.Name);
  }

  /// Likewise for one whose last arguments are an allocator and the new handle.
  template <typename Owner, typename Pointer, typename... Ts>
  Expected<Owner> make(DeviceFunction<Pointer> Function, Ts... Arguments) const {
    typename Owner::pointer Child = VK_NULL_HANDLE;
    const VkResult Result = (Api.*Function.Entry)(Handle, Arguments..., nullptr, &Child);
    Owner Made(Result == VK_SUCCESS ? Child : VK_NULL_HANDLE, {this});
    VYRE_CHECK(check(Result, Function.Name));
    return Made;
  }

private:
  PhysicalDevice Physical;
  ValidationLog &Log;
  VkDevice Handle;
  VolkDeviceTable Api = {};
  VkQueue Queue = VK_NULL_HANDLE;
  PFN_vkCmdInsertDebugUtilsLabelEXT InsertLabel = nullptr;
};

template <auto Destroy>
template <typename Handle>
void ChildDeleter<Destroy>::operator()(Handle Child) const {
  (Parent->api().*Destroy)(Parent->handle(), Child, nullptr);
}

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_LOGICALDEVICE_H
