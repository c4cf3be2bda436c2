// Where Vulkan keeps each Feature, for asking a device and for enabling it.

#ifndef VYRE_LIB_VULKAN_FEATURECHAIN_H
#define VYRE_LIB_VULKAN_FEATURECHAIN_H

#include "CooperativeMatrix.h"
#include "Extensions.h"
#include "vyre/Target/Target.h"

#include <utility>

namespace vyre::vulkan {

/// Vulkan's feature structures, linked through their `pNext`.
class FeatureChain {
public:
  static FeatureSet query(VkPhysicalDevice Physical, const ExtensionSet &Offered);
  /// Whether a pipeline can fix the width of its subgroups, and demand that they are full.
  static bool controlsSubgroups(VkPhysicalDevice Physical, const ExtensionSet &Offered);

  /// A chain that enables exactly these.
  explicit FeatureChain(const FeatureSet &Enabled);
  FeatureChain(const FeatureChain &) = delete;
  FeatureChain &operator=(const FeatureChain &) = delete;

  void enableSubgroupControl();
  void enablePipelineRobustness();

  /// For the `pNext` of a VkDeviceCreateInfo.
  const void *head() const { return &Core; }
  /// The extensions whose structures are in the chain.
  ArrayRef<const char *> extensions() const { return Extensions; }

private:
  VkBool32 &flag(Feature Id);
  template <typename Structure>
  void link(Structure &Features, const char *Extension) {
    Features.pNext = std::exchange(Vulkan12.pNext, &Features);
    Extensions.push_back(Extension);
  }

  VkPhysicalDeviceCooperativeMatrixFeaturesKHR Matrices = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceShaderBfloat16FeaturesKHR BFloat16 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR};
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT SubgroupControl = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
  VkPhysicalDevicePipelineRobustnessFeaturesEXT Robustness = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT AtomicFloat = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT AtomicFloat2 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT};
  VkPhysicalDeviceVulkan12Features Vulkan12 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features Vulkan11 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &Vulkan12};
  VkPhysicalDeviceFeatures2 Core = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                    .pNext = &Vulkan11};
  /// These are properties, which need no enabling, so they are not in the chain.
  VkPhysicalDeviceFloatControlsProperties FloatControls = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
  struct {
    VkBool32 Arithmetic, Ballot, Shuffle;
  } Subgroups = {};
  VkBool32 EvenMatrices = VK_FALSE, FastReciprocal = VK_FALSE;
  SmallVector<const char *> Extensions;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_FEATURECHAIN_H
