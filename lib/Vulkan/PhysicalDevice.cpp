#include "PhysicalDevice.h"
#include "FeatureChain.h"
#include "MatrixShapes.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <optional>

namespace vyre::vulkan {

/// Kernels are slower on buffers that start in the middle of one.
constexpr VkDeviceSize CacheLineBytes = 256;

static DeviceKind kindOf(VkPhysicalDeviceType Kind) {
  switch (Kind) {
  case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
    return DeviceKind::Discrete;
  case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
    return DeviceKind::Integrated;
  case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
    return DeviceKind::Virtual;
  case VK_PHYSICAL_DEVICE_TYPE_CPU:
    return DeviceKind::Software;
  default:
    return DeviceKind::Other;
  }
}

/// No query tells of this limit. Mesa 26.2 is the first release that is known to be free of it.
static uint32_t loopPassLimit(VkDriverId Driver, uint32_t Version) {
  const bool CutsLoops =
      Driver == VK_DRIVER_ID_MESA_LLVMPIPE && Version < VK_MAKE_API_VERSION(0, 26, 2, 0);
  return CutsLoops ? 65535 : 0;
}

static void copyLimits(const VkPhysicalDeviceLimits &Limits, Target &To) {
  To.MaxWorkgroupInvocations = Limits.maxComputeWorkGroupInvocations;
  To.MaxWorkgroupSize = std::to_array(Limits.maxComputeWorkGroupSize);
  To.MaxWorkgroupCount = std::to_array(Limits.maxComputeWorkGroupCount);
  To.MaxSharedBytes = Limits.maxComputeSharedMemorySize;
  To.MaxPushConstantBytes = Limits.maxPushConstantsSize;
  To.MaxUniformBufferBytes = Limits.maxUniformBufferRange;
  To.MaxStorageBufferBytes = Limits.maxStorageBufferRange;
  To.MaxStorageBuffers =
      std::min(Limits.maxPerStageDescriptorStorageBuffers, Limits.maxDescriptorSetStorageBuffers);
  To.MaxUniformBuffers =
      std::min(Limits.maxPerStageDescriptorUniformBuffers, Limits.maxDescriptorSetUniformBuffers);
}

/// Fills in one structure of an extension's properties.
template <typename Structure>
static Structure propertiesOf(VkPhysicalDevice Handle, VkStructureType Tag) {
  Structure Wanted = {.sType = Tag};
  VkPhysicalDeviceProperties2 Core = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                      .pNext = &Wanted};
  vkGetPhysicalDeviceProperties2(Handle, &Core);
  return Wanted;
}

static uint32_t computeUnitsOf(VkPhysicalDevice Handle, const ExtensionSet &Offered) {
  if (Offered.contains(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
    return propertiesOf<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
               Handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
        .shaderSMCount;
  if (Offered.contains(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME))
    return propertiesOf<VkPhysicalDeviceShaderCoreProperties2AMD>(
               Handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
        .activeComputeUnitCount;
  return 0;
}

/// For a device that controls subgroups.
static void addSubgroupSizes(VkPhysicalDevice Handle, Target &To) {
  const auto Control = propertiesOf<VkPhysicalDeviceSubgroupSizeControlPropertiesEXT>(
      Handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT);
  if ((Control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0 ||
      Control.minSubgroupSize == Control.maxSubgroupSize)
    return;
  To.MinSubgroupSize = Control.minSubgroupSize;
  To.MaxSubgroupSize = Control.maxSubgroupSize;
  To.MaxWorkgroupSubgroups = Control.maxComputeWorkgroupSubgroups;
  // Then all of a program's kernels have one width, whether they take ballots or not.
  To.SubgroupSize = std::max(std::min(To.SubgroupSize, BallotLanes), To.MinSubgroupSize);
}

static Expected<Target> describe(const Instance &Root, VkPhysicalDevice Handle,
                                 const ExtensionSet &Offered) {
  VkPhysicalDeviceVulkan12Properties Vulkan12 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan11Properties Vulkan11 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &Vulkan12};
  VkPhysicalDeviceProperties2 Core = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                      .pNext = &Vulkan11};
  vkGetPhysicalDeviceProperties2(Handle, &Core);

  Target Description;
  Description.Name = Core.properties.deviceName;
  Description.Driver = compose("{} {}", Vulkan12.driverName, Vulkan12.driverInfo);
  Description.Kind = kindOf(Core.properties.deviceType);
  copyLimits(Core.properties.limits, Description);
  Description.MaxAllocationBytes = Vulkan11.maxMemoryAllocationSize;
  Description.SubgroupSize = Vulkan11.subgroupSize;
  Description.LoopPassLimit = loopPassLimit(Vulkan12.driverID, Core.properties.driverVersion);
  Description.ComputeUnits = computeUnitsOf(Handle, Offered);
  Description.Features = FeatureChain::query(Handle, Offered);
  // lavapipe 26.2 crashes on its own matrices once its subgroups are wider than they are.
  const bool BreaksMatrices =
      Vulkan12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE && Description.SubgroupSize > 8;
  if (Description.has(Feature::CooperativeMatrix) && !BreaksMatrices) {
    VYRE_TRY(Description.MatrixShapes, matrixShapesOf(Root, Handle));
  }
  return Description;
}

static std::vector<VkQueueFamilyProperties> queueFamiliesOf(VkPhysicalDevice Handle) {
  uint32_t Count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(Handle, &Count, nullptr);
  std::vector<VkQueueFamilyProperties> Families(Count);
  vkGetPhysicalDeviceQueueFamilyProperties(Handle, &Count, Families.data());
  return Families;
}

/// Nothing for a device that is too old or cannot compute.
static Expected<std::optional<PhysicalDevice>> inspect(const Instance &Root,
                                                       VkPhysicalDevice Handle) {
  VkPhysicalDeviceProperties Properties;
  vkGetPhysicalDeviceProperties(Handle, &Properties);
  const std::vector<VkQueueFamilyProperties> Families = queueFamiliesOf(Handle);
  const auto Compute = std::ranges::find_if(Families, [](const VkQueueFamilyProperties &Family) {
    return (Family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
  });
  if (Properties.apiVersion < RequiredVersion || Compute == Families.end())
    return std::nullopt;

  PhysicalDevice Found = {.Handle = Handle,
                          .QueueFamily = static_cast<uint32_t>(Compute - Families.begin()),
                          .TimestampBits = Compute->timestampValidBits,
                          .NanosecondsPerTick = Properties.limits.timestampPeriod};
  vkGetPhysicalDeviceMemoryProperties(Handle, &Found.Memory);
  Found.Alignment = std::max({CacheLineBytes, Properties.limits.minStorageBufferOffsetAlignment,
                              Properties.limits.minUniformBufferOffsetAlignment,
                              Properties.limits.nonCoherentAtomSize});
  Found.Identity =
      compose("{} {} {} {}", Properties.vendorID, Properties.deviceID, Properties.driverVersion,
              llvm::toHex(ArrayRef<uint8_t>(Properties.pipelineCacheUUID)));
  VYRE_TRY(const ExtensionSet Offered, extensionsOf(Root, Handle));
  Found.ControlsSubgroups = FeatureChain::controlsSubgroups(Handle, Offered);
  // The extension comes with its one feature.
  Found.ControlsRobustness = Offered.contains(VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME);
  Found.IsPortabilitySubset = Offered.contains(PortabilitySubset);
  VYRE_TRY(Found.Description, describe(Root, Handle, Offered));
  if (Found.ControlsSubgroups)
    addSubgroupSizes(Handle, Found.Description);
  return Found;
}

Expected<std::vector<PhysicalDevice>> findPhysicalDevices(const Instance &Root) {
  VYRE_TRY(const std::vector<VkPhysicalDevice> Handles,
           enumerate<VkPhysicalDevice>("vkEnumeratePhysicalDevices", vkEnumeratePhysicalDevices,
                                       Root.handle()));
  std::vector<PhysicalDevice> Usable;
  for (VkPhysicalDevice Handle : Handles) {
    VYRE_TRY(std::optional<PhysicalDevice> Found, inspect(Root, Handle));
    if (Found)
      Usable.push_back(std::move(*Found));
  }
  if (Usable.empty())
    return cannotRun("found no Vulkan 1.2 device; {}", InstallDriver);
  return Usable;
}

std::vector<Target> descriptionsOf(ArrayRef<PhysicalDevice> Devices) {
  std::vector<Target> Descriptions;
  for (const PhysicalDevice &Physical : Devices)
    Descriptions.push_back(Physical.Description);
  return Descriptions;
}

} // namespace vyre::vulkan
