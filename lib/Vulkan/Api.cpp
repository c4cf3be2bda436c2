#include "Api.h"

#include <array>

#define VOLK_IMPLEMENTATION
#include <volk.h>

namespace vyre::vulkan {

Error openLoader() {
  static const VkResult Opened = vkGetInstanceProcAddr ? VK_SUCCESS : volkInitialize();
  if (Opened != VK_SUCCESS)
    return cannotRun("cannot open the Vulkan loader; install it with a driver (on Debian or "
                     "Ubuntu: libvulkan1 and mesa-vulkan-drivers)");
  uint32_t Version = VK_API_VERSION_1_0;
  if (vkEnumerateInstanceVersion)
    VYRE_CHECK(check(vkEnumerateInstanceVersion(&Version), "vkEnumerateInstanceVersion"));
  if (Version < RequiredVersion)
    return cannotRun("the Vulkan loader is older than Vulkan 1.2; update it");
  return Error::success();
}

namespace {
struct KnownResult {
  VkResult Code;
  StringRef Name;
  StringRef Advice;
};
} // namespace

constexpr StringRef Investigate = "run with --validate for the cause, or choose another --device";

#define VYRE_RESULT(Code, Advice)                                                                  \
  KnownResult { Code, #Code, Advice }
constexpr std::array KnownResults = {
    VYRE_RESULT(VK_ERROR_OUT_OF_HOST_MEMORY, "use less data, or end other programs"),
    VYRE_RESULT(VK_ERROR_OUT_OF_DEVICE_MEMORY, "use less data, stream it from a 'persistent' file, "
                                               "or end other programs that use the device"),
    VYRE_RESULT(VK_ERROR_DEVICE_LOST, "look for a loop that never ends, or "
                                      "give each launch less work"),
    VYRE_RESULT(VK_ERROR_INCOMPATIBLE_DRIVER, InstallDriver),
    VYRE_RESULT(VK_ERROR_LAYER_NOT_PRESENT,
                "install the Khronos validation layer (on Debian or Ubuntu: "
                "vulkan-validationlayers), or leave out --validate"),
    VYRE_RESULT(VK_ERROR_INITIALIZATION_FAILED, InstallDriver),
    VYRE_RESULT(VK_ERROR_EXTENSION_NOT_PRESENT, Investigate),
    VYRE_RESULT(VK_ERROR_FEATURE_NOT_PRESENT, Investigate),
    VYRE_RESULT(VK_ERROR_MEMORY_MAP_FAILED, Investigate),
    VYRE_RESULT(VK_ERROR_TOO_MANY_OBJECTS, Investigate),
    VYRE_RESULT(VK_ERROR_OUT_OF_POOL_MEMORY, Investigate),
    VYRE_RESULT(VK_ERROR_UNKNOWN, Investigate),
    VYRE_RESULT(VK_INCOMPLETE, Investigate),
    VYRE_RESULT(VK_NOT_READY, Investigate),
    VYRE_RESULT(VK_TIMEOUT, Investigate),
};
#undef VYRE_RESULT

Error check(VkResult Result, StringRef Call) {
  if (Result == VK_SUCCESS)
    return Error::success();
  for (const KnownResult &Known : KnownResults)
    if (Known.Code == Result)
      return cannotRun("{} failed with {}; {}", Call, Known.Name, Known.Advice);
  return cannotRun("{} failed with VkResult {}; {}", Call, Int128{Result}, Investigate);
}

} // namespace vyre::vulkan
