#include "Extensions.h"
#include "CooperativeMatrix.h"

namespace vyre::vulkan {

Expected<ExtensionSet> extensionsOf(const Instance &Root, VkPhysicalDevice Physical) {
  VYRE_TRY(const std::vector<VkExtensionProperties> Offered,
           enumerate<VkExtensionProperties>("vkEnumerateDeviceExtensionProperties",
                                            vkEnumerateDeviceExtensionProperties, Physical,
                                            nullptr));
  ExtensionSet Names;
  for (const VkExtensionProperties &Extension : Offered)
    Names.insert(Extension.extensionName);
  if (!Root.understands(VK_MAKE_API_VERSION(0, 1, 3, 255)))
    Names.erase(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
  if (!Root.understands(VK_MAKE_API_VERSION(0, 1, 4, 311)))
    Names.erase(VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME);
  return Names;
}

} // namespace vyre::vulkan
