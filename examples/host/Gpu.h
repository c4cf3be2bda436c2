// Just enough Vulkan to run one dispatch after another. Each makes its own pipeline and its own
// buffers in host-visible memory, which is the simplest way and not the fastest.

#ifndef VYRE_EXAMPLES_HOST_GPU_H
#define VYRE_EXAMPLES_HOST_GPU_H

#include <vulkan/vulkan.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

struct Binding {
  uint32_t Set;
  uint32_t Slot;
  VkDescriptorType Descriptor;
  /// Uploaded before the dispatch, and read back after it.
  std::vector<std::byte> *Contents;
};

struct Dispatch {
  std::string EntryPoint;
  std::array<uint32_t, 3> WorkgroupSize;
  /// As the ABI has them.
  uint32_t SubgroupSize, MaxSubgroupSize;
  std::vector<Binding> Bindings;
  std::vector<std::byte> PushConstants;
  std::array<uint32_t, 3> Workgroups;
};

/// Under Vulkan's names. A limit has one number, or one for each axis.
struct Requirements {
  std::vector<std::string> Features;
  std::map<std::string, std::vector<uint32_t>> Limits;
};

/// Destroys what it has been given, in the reverse order.
struct Cleanups : std::vector<std::function<void()>> {
  Cleanups() = default;
  Cleanups(const Cleanups &) = delete;
  Cleanups &operator=(const Cleanups &) = delete;
  ~Cleanups() {
    for (; !empty(); pop_back())
      back()();
  }
};

/// Throws where a call has failed.
void check(VkResult Result, const std::string &Call);
#define CHECK(Function, ...) check(Function(__VA_ARGS__), #Function)

class Gpu {
public:
  /// Opens the first device for a module. Throws where it falls short.
  Gpu(const std::vector<uint32_t> &Spirv, const Requirements &Needs);

  void run(const Dispatch &Work) const;

private:
  class Submission;

  void findDevice();
  void checkLimits(const Requirements &Needs) const;
  void openDevice(const std::vector<std::string> &Features);

  Cleanups Owned;
  VkPhysicalDevice Physical = VK_NULL_HANDLE;
  VkDevice Device = VK_NULL_HANDLE;
  VkShaderModule Shader = VK_NULL_HANDLE;
  uint32_t ComputeFamily = 0;
  VkPhysicalDeviceLimits Limits = {};
  VkPhysicalDeviceVulkan11Properties Vulkan11 = {};
  VkPhysicalDeviceVulkan12Properties Vulkan12 = {};
  /// All zeros where the width of subgroups cannot be chosen.
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT Widths = {};
};

#endif // VYRE_EXAMPLES_HOST_GPU_H
