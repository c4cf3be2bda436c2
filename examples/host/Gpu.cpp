// Opens the device, with what the module requires.

#include "Gpu.h"

#include <algorithm>
#include <stdexcept>
#include <string_view>

using std::runtime_error;

void check(VkResult Result, const std::string &Call) {
  if (Result != VK_SUCCESS)
    throw runtime_error(Call + " failed with VkResult " + std::to_string(Result));
}

static bool controlsSubgroups(VkPhysicalDevice Physical) {
  uint32_t Count = 0;
  CHECK(vkEnumerateDeviceExtensionProperties, Physical, nullptr, &Count, nullptr);
  std::vector<VkExtensionProperties> Extensions(Count);
  CHECK(vkEnumerateDeviceExtensionProperties, Physical, nullptr, &Count, Extensions.data());
  return std::ranges::any_of(Extensions, [](const VkExtensionProperties &Each) {
    return std::string_view(Each.extensionName) == VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
  });
}

static uint32_t findComputeFamily(VkPhysicalDevice Physical) {
  uint32_t Count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(Physical, &Count, nullptr);
  std::vector<VkQueueFamilyProperties> Families(Count);
  vkGetPhysicalDeviceQueueFamilyProperties(Physical, &Count, Families.data());
  for (uint32_t Index = 0; Index < Count; ++Index)
    if ((Families[Index].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0)
      return Index;
  throw runtime_error("the device cannot compute");
}

void Gpu::findDevice() {
  const VkApplicationInfo Application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &Application};
  VkInstance Instance = VK_NULL_HANDLE;
  CHECK(vkCreateInstance, &Info, nullptr, &Instance);
  Owned.emplace_back([=] { vkDestroyInstance(Instance, nullptr); });

  uint32_t Count = 1;
  if (vkEnumeratePhysicalDevices(Instance, &Count, &Physical) < VK_SUCCESS || Count == 0)
    throw runtime_error("there is no Vulkan device");
  VkPhysicalDeviceProperties2 All = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  vkGetPhysicalDeviceProperties(Physical, &All.properties);
  if (All.properties.apiVersion < VK_API_VERSION_1_2)
    throw runtime_error("the device is older than Vulkan 1.2");

  Widths.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT;
  Vulkan12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
              .pNext = controlsSubgroups(Physical) ? &Widths : nullptr};
  Vulkan11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &Vulkan12};
  All.pNext = &Vulkan11;
  vkGetPhysicalDeviceProperties2(Physical, &All);
  if ((Widths.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0)
    Widths = {};
  Limits = All.properties.limits;
  ComputeFamily = findComputeFamily(Physical);
}

void Gpu::checkLimits(const Requirements &Needs) const {
  const std::map<std::string, const uint32_t *> Offered = {
      {"maxComputeWorkGroupInvocations", &Limits.maxComputeWorkGroupInvocations},
      {"maxComputeWorkGroupSize", Limits.maxComputeWorkGroupSize},
      {"maxComputeSharedMemorySize", &Limits.maxComputeSharedMemorySize},
      {"maxPushConstantsSize", &Limits.maxPushConstantsSize},
      {"maxUniformBufferRange", &Limits.maxUniformBufferRange},
      {"maxPerStageDescriptorStorageBuffers", &Limits.maxPerStageDescriptorStorageBuffers},
      {"maxPerStageDescriptorUniformBuffers", &Limits.maxPerStageDescriptorUniformBuffers}};
  for (const auto &[Name, Least] : Needs.Limits)
    if (!std::equal(Least.begin(), Least.end(), Offered.at(Name), std::less_equal()))
      throw runtime_error("the device's " + Name + " is too small");
}

void Gpu::openDevice(const std::vector<std::string> &Features) {
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT Control = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
  VkPhysicalDeviceVulkan12Features Has12 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = Widths.maxSubgroupSize != 0 ? &Control : nullptr};
  VkPhysicalDeviceVulkan11Features Has11 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &Has12};
  VkPhysicalDeviceFeatures2 Has = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                   .pNext = &Has11};
  vkGetPhysicalDeviceFeatures2(Physical, &Has);

  const VkSubgroupFeatureFlags Operations = Vulkan11.subgroupSupportedOperations;
#define OFFER(Group, Name) {#Name, (Group).Name}
  const std::map<std::string, VkBool32> Offered = {
      OFFER(Has.features, shaderInt16),
      OFFER(Has.features, shaderInt64),
      OFFER(Has.features, shaderFloat64),
      OFFER(Has11, storageBuffer16BitAccess),
      OFFER(Has12, shaderInt8),
      OFFER(Has12, shaderFloat16),
      OFFER(Has12, storageBuffer8BitAccess),
      OFFER(Has12, uniformBufferStandardLayout),
      OFFER(Has12, shaderBufferInt64Atomics),
      OFFER(Has12, shaderSharedInt64Atomics),
      OFFER(Has12, shaderSubgroupExtendedTypes),
      OFFER(Has12, vulkanMemoryModel),
      OFFER(Vulkan12, shaderSignedZeroInfNanPreserveFloat16),
      OFFER(Vulkan12, shaderSignedZeroInfNanPreserveFloat32),
      OFFER(Vulkan12, shaderSignedZeroInfNanPreserveFloat64),
      OFFER(Vulkan12, shaderRoundingModeRTEFloat16),
      OFFER(Vulkan12, shaderRoundingModeRTEFloat32),
      OFFER(Vulkan12, shaderRoundingModeRTEFloat64),
      {"subgroupArithmetic", Operations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT},
      {"subgroupBallot", Operations & VK_SUBGROUP_FEATURE_BALLOT_BIT},
      {"subgroupShuffle", Operations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT}};
#undef OFFER
  for (const std::string &Name : Features)
    if (!Offered.contains(Name) || Offered.at(Name) == VK_FALSE)
      throw runtime_error("this host cannot provide the feature " + Name);

  // Enabling all that the device has is the shortest way, but this one would cost time.
  Has.features.robustBufferAccess = VK_FALSE;
  const char *Extension = VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
  const float Priority = 1;
  const VkDeviceQueueCreateInfo Queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = ComputeFamily,
                                         .queueCount = 1,
                                         .pQueuePriorities = &Priority};
  const VkDeviceCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &Has,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &Queue,
                                   .enabledExtensionCount = Has12.pNext ? 1U : 0U,
                                   .ppEnabledExtensionNames = &Extension};
  CHECK(vkCreateDevice, Physical, &Info, nullptr, &Device);
  Owned.emplace_back([this] { vkDestroyDevice(Device, nullptr); });
}

Gpu::Gpu(const std::vector<uint32_t> &Spirv, const Requirements &Needs) {
  findDevice();
  checkLimits(Needs);
  openDevice(Needs.Features);
  const VkShaderModuleCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = Spirv.size() * sizeof(uint32_t),
                                         .pCode = Spirv.data()};
  CHECK(vkCreateShaderModule, Device, &Info, nullptr, &Shader);
  Owned.emplace_back([this] { vkDestroyShaderModule(Device, Shader, nullptr); });
}
