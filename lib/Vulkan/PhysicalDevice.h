// What a device says about itself before it is opened.

#ifndef VYRE_LIB_VULKAN_PHYSICALDEVICE_H
#define VYRE_LIB_VULKAN_PHYSICALDEVICE_H

#include "Instance.h"
#include "vyre/Target/Target.h"

#include <string>
#include <vector>

namespace vyre::vulkan {

/// Vulkan's headers name this extension only among their provisional ones.
inline constexpr const char *PortabilitySubset = "VK_KHR_portability_subset";

struct PhysicalDevice {
  VkPhysicalDevice Handle;
  Target Description;
  VkPhysicalDeviceMemoryProperties Memory;
  /// The first family of queues that can compute.
  uint32_t QueueFamily;
  /// 0 where that family cannot write timestamps.
  uint32_t TimestampBits;
  double NanosecondsPerTick;
  /// What suits the offset of any descriptor, and of any flush.
  uint64_t Alignment;
  /// Whether a pipeline can demand full subgroups.
  bool ControlsSubgroups;
  /// Whether a pipeline can decline the driver's own bounds checks.
  bool ControlsRobustness;
  /// Whether the driver is a layer over another API, as MoltenVK is.
  bool IsPortabilitySubset;
  /// The build of the driver, on which its pipeline caches depend.
  std::string Identity;
};

/// The devices that have Vulkan 1.2 and can compute. Fails where there is none.
Expected<std::vector<PhysicalDevice>> findPhysicalDevices(const Instance &Root);

std::vector<Target> descriptionsOf(ArrayRef<PhysicalDevice> Devices);

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_PHYSICALDEVICE_H
