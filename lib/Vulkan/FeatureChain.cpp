#include "FeatureChain.h"

#include <array>

namespace vyre::vulkan {

constexpr std::array AllFeatures = {
#define VYRE_FEATURE(Id, Name) Feature::Id,
#include "vyre/Target/Features.def"
};

VkBool32 &FeatureChain::flag(Feature Id) {
  // clang-format off
  switch (Id) {
  case Feature::Int8:                   return Vulkan12.shaderInt8;
  case Feature::Int16:                  return Core.features.shaderInt16;
  case Feature::Int64:                  return Core.features.shaderInt64;
  case Feature::Float16:                return Vulkan12.shaderFloat16;
  case Feature::Float64:                return Core.features.shaderFloat64;
  case Feature::Storage8:               return Vulkan12.storageBuffer8BitAccess;
  case Feature::Storage16:              return Vulkan11.storageBuffer16BitAccess;
  case Feature::UniformStandardLayout:  return Vulkan12.uniformBufferStandardLayout;
  case Feature::BufferInt64Atomics:     return Vulkan12.shaderBufferInt64Atomics;
  case Feature::SharedInt64Atomics:     return Vulkan12.shaderSharedInt64Atomics;
  case Feature::BufferFloat32AtomicAdd: return AtomicFloat.shaderBufferFloat32AtomicAdd;
  case Feature::SharedFloat32AtomicAdd: return AtomicFloat.shaderSharedFloat32AtomicAdd;
  case Feature::BufferFloat16AtomicAdd: return AtomicFloat2.shaderBufferFloat16AtomicAdd;
  case Feature::SharedFloat16AtomicAdd: return AtomicFloat2.shaderSharedFloat16AtomicAdd;
  case Feature::BufferFloat64AtomicAdd: return AtomicFloat.shaderBufferFloat64AtomicAdd;
  case Feature::SharedFloat64AtomicAdd: return AtomicFloat.shaderSharedFloat64AtomicAdd;
  case Feature::MemoryModel:            return Vulkan12.vulkanMemoryModel;
  case Feature::SubgroupArithmetic:     return Subgroups.Arithmetic;
  case Feature::SubgroupBallot:         return Subgroups.Ballot;
  case Feature::SubgroupShuffle:        return Subgroups.Shuffle;
  case Feature::SubgroupExtendedTypes:  return Vulkan12.shaderSubgroupExtendedTypes;
  case Feature::PreserveSpecials16:     return FloatControls.shaderSignedZeroInfNanPreserveFloat16;
  case Feature::PreserveSpecials32:     return FloatControls.shaderSignedZeroInfNanPreserveFloat32;
  case Feature::PreserveSpecials64:     return FloatControls.shaderSignedZeroInfNanPreserveFloat64;
  case Feature::RoundToEven16:          return FloatControls.shaderRoundingModeRTEFloat16;
  case Feature::RoundToEven32:          return FloatControls.shaderRoundingModeRTEFloat32;
  case Feature::RoundToEven64:          return FloatControls.shaderRoundingModeRTEFloat64;
  case Feature::DeviceAddress:          return Vulkan12.bufferDeviceAddress;
  case Feature::CooperativeMatrix:      return Matrices.cooperativeMatrix;
  case Feature::BFloat16Type:           return BFloat16.shaderBFloat16Type;
  case Feature::BFloat16Matrix:         return BFloat16.shaderBFloat16CooperativeMatrix;
  case Feature::EvenMatrices:           return EvenMatrices;
  case Feature::FastReciprocal:         return FastReciprocal;
  }
  // clang-format on
  llvm_unreachable("unknown feature");
}

FeatureChain::FeatureChain(const FeatureSet &Enabled) {
  for (const Feature Id : Enabled)
    flag(Id) = VK_TRUE;
  // With the memory model on, the device scope of every other module needs this too.
  Vulkan12.vulkanMemoryModelDeviceScope = Vulkan12.vulkanMemoryModel;
  const bool AddsHalves =
      AtomicFloat2.shaderBufferFloat16AtomicAdd || AtomicFloat2.shaderSharedFloat16AtomicAdd;
  if (AddsHalves)
    link(AtomicFloat2, VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME);
  if (AtomicFloat.shaderBufferFloat32AtomicAdd || AtomicFloat.shaderSharedFloat32AtomicAdd ||
      AtomicFloat.shaderBufferFloat64AtomicAdd || AtomicFloat.shaderSharedFloat64AtomicAdd ||
      AddsHalves)
    link(AtomicFloat, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
  if (BFloat16.shaderBFloat16Type)
    link(BFloat16, VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME);
  if (Matrices.cooperativeMatrix)
    link(Matrices, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
}

void FeatureChain::enableSubgroupControl() {
  SubgroupControl.subgroupSizeControl = SubgroupControl.computeFullSubgroups = VK_TRUE;
  link(SubgroupControl, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
}

bool FeatureChain::controlsSubgroups(VkPhysicalDevice Physical, const ExtensionSet &Offered) {
  if (!Offered.contains(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME))
    return false;
  FeatureChain Chain(FeatureSet{});
  Chain.enableSubgroupControl();
  vkGetPhysicalDeviceFeatures2(Physical, &Chain.Core);
  return Chain.SubgroupControl.subgroupSizeControl && Chain.SubgroupControl.computeFullSubgroups;
}

void FeatureChain::enablePipelineRobustness() {
  Robustness.pipelineRobustness = VK_TRUE;
  link(Robustness, VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME);
}

FeatureSet FeatureChain::query(VkPhysicalDevice Physical, const ExtensionSet &Offered) {
  FeatureChain Chain(FeatureSet{});
  if (Offered.contains(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME))
    Chain.link(Chain.AtomicFloat, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
  if (Offered.contains(VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME))
    Chain.link(Chain.AtomicFloat2, VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME);
  if (Offered.contains(VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME))
    Chain.link(Chain.BFloat16, VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME);
  if (Offered.contains(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME))
    Chain.link(Chain.Matrices, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
  vkGetPhysicalDeviceFeatures2(Physical, &Chain.Core);

  Chain.Vulkan12.vulkanMemoryModel &= Chain.Vulkan12.vulkanMemoryModelDeviceScope;

  VkPhysicalDeviceSubgroupProperties Subgroups = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
      .pNext = &Chain.FloatControls};
  VkPhysicalDeviceDriverProperties Driver = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES, .pNext = &Subgroups};
  VkPhysicalDeviceProperties2 Properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                            .pNext = &Driver};
  vkGetPhysicalDeviceProperties2(Physical, &Properties);
  const VkFlags Operations = Subgroups.supportedOperations;
  Chain.Subgroups = {Operations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT,
                     Operations & VK_SUBGROUP_FEATURE_BALLOT_BIT,
                     Operations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT};

  // Only a running shader can ask how a matrix is spread, so this is what we know of the drivers.
  Chain.EvenMatrices =
      Chain.Matrices.cooperativeMatrix && (Driver.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY ||
                                           Driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE);
  Chain.FastReciprocal =
      Driver.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY &&
      Chain.FloatControls.roundingModeIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;

  FeatureSet Present;
  for (const Feature Id : AllFeatures)
    if (Chain.flag(Id))
      Present.insert(Id);
  return Present;
}

} // namespace vyre::vulkan
