// Vulkan's C API, through volk, and the one place where a VkResult becomes an Error.

#ifndef VYRE_LIB_VULKAN_API_H
#define VYRE_LIB_VULKAN_API_H

#include "vyre/Support/Error.h"

#include <volk.h>

#include <vector>

namespace vyre::vulkan {

inline constexpr uint32_t RequiredVersion = VK_API_VERSION_1_2;

/// The way out where there is no device.
inline constexpr StringRef InstallDriver = "install your GPU's Vulkan driver, or a software one "
                                           "(on Debian or Ubuntu: mesa-vulkan-drivers)";

/// Opens the system's loader, unless the process has given volk one already.
Error openLoader();

/// Anything but VK_SUCCESS is a failure that names the call, the result and the way out.
Error check(VkResult Result, StringRef Call);

/// Calls a function that takes `Leading...`, a count and an array: first for the count.
template <typename T, typename Function, typename... Ts>
Expected<std::vector<T>> enumerate(StringRef Call, Function List, Ts... Leading) {
  uint32_t Count = 0;
  VYRE_CHECK(check(List(Leading..., &Count, nullptr), Call));
  std::vector<T> Items(Count);
  VYRE_CHECK(check(List(Leading..., &Count, Items.data()), Call));
  Items.resize(Count);
  return Items;
}

/// The length of an array as Vulkan takes it.
template <typename Container>
uint32_t count32(const Container &Items) {
  return static_cast<uint32_t>(Items.size());
}

/// The bytes of items that have no padding, as a key.
template <typename T>
StringRef charactersOf(ArrayRef<T> Items) {
  return {reinterpret_cast<const char *>(Items.begin()), Items.size() * sizeof(T)};
}

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_API_H
