// The extensions that a physical device offers.

#ifndef VYRE_LIB_VULKAN_EXTENSIONS_H
#define VYRE_LIB_VULKAN_EXTENSIONS_H

#include "Instance.h"

#include "llvm/ADT/StringSet.h"

namespace vyre::vulkan {

using ExtensionSet = llvm::StringSet<>;

/// Leaves out those that the instance's validation layer is too old to know.
Expected<ExtensionSet> extensionsOf(const Instance &Root, VkPhysicalDevice Physical);

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_EXTENSIONS_H
