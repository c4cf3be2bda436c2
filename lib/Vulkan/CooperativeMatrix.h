// What VK_KHR_cooperative_matrix adds to Vulkan, for headers that predate it.

#ifndef VYRE_LIB_VULKAN_COOPERATIVEMATRIX_H
#define VYRE_LIB_VULKAN_COOPERATIVEMATRIX_H

#include <volk.h>

#ifndef VK_KHR_cooperative_matrix
// NOLINTBEGIN(readability-identifier-naming): the names are Vulkan's.

#define VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME "VK_KHR_cooperative_matrix"
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR                          \
  static_cast<VkStructureType>(1000506000)
#define VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR static_cast<VkStructureType>(1000506001)

/// The enumerants are those of NVIDIA's earlier extension, whose names newer headers keep.
using VkComponentTypeKHR = VkComponentTypeNV;
using VkScopeKHR = VkScopeNV;

struct VkPhysicalDeviceCooperativeMatrixFeaturesKHR {
  VkStructureType sType;
  void *pNext;
  VkBool32 cooperativeMatrix;
  VkBool32 cooperativeMatrixRobustBufferAccess;
};

struct VkCooperativeMatrixPropertiesKHR {
  VkStructureType sType;
  void *pNext;
  uint32_t MSize;
  uint32_t NSize;
  uint32_t KSize;
  VkComponentTypeKHR AType;
  VkComponentTypeKHR BType;
  VkComponentTypeKHR CType;
  VkComponentTypeKHR ResultType;
  VkBool32 saturatingAccumulation;
  VkScopeKHR scope;
};

using PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR =
    VkResult(VKAPI_PTR *)(VkPhysicalDevice, uint32_t *, VkCooperativeMatrixPropertiesKHR *);

// NOLINTEND(readability-identifier-naming)
#endif

#endif // VYRE_LIB_VULKAN_COOPERATIVEMATRIX_H
