// A Vulkan instance, and what its validation layer has to say.

#ifndef VYRE_LIB_VULKAN_INSTANCE_H
#define VYRE_LIB_VULKAN_INSTANCE_H

#include "Api.h"

#include <memory>
#include <mutex>
#include <string>

namespace vyre::vulkan {

/// Collects warnings and errors, which the layer may report from threads of its own.
class ValidationLog {
public:
  void add(StringRef Message);
  /// A failure that holds the messages since the last call, if there are any.
  Error take();

private:
  std::mutex Guard;
  std::vector<std::string> Messages;
};

class Instance {
public:
  /// With a log, which must outlive the instance, the Khronos validation layer reports to it.
  static Expected<std::unique_ptr<Instance>> create(ValidationLog *Log);

  Instance() = default;
  Instance(const Instance &) = delete;
  Instance &operator=(const Instance &) = delete;
  ~Instance();

  VkInstance handle() const { return Handle; }
  bool validates() const { return Messenger != VK_NULL_HANDLE; }
  /// False where the validation layer would object to what that release of Vulkan introduced.
  bool understands(uint32_t Release) const { return Release <= LayerRelease; }

private:
  VkInstance Handle = VK_NULL_HANDLE;
  uint32_t LayerRelease = UINT32_MAX;
  VkDebugUtilsMessengerEXT Messenger = VK_NULL_HANDLE;
  /// volk's own pointer follows the newest instance, which may lack the extension.
  PFN_vkDestroyDebugUtilsMessengerEXT DestroyMessenger = nullptr;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_INSTANCE_H
