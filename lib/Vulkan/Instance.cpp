#include "Instance.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <array>
#include <utility>

namespace vyre::vulkan {

void ValidationLog::add(StringRef Message) {
  const std::scoped_lock Lock(Guard);
  Messages.push_back(Message.str());
}

Error ValidationLog::take() {
  const std::scoped_lock Lock(Guard);
  if (Messages.empty())
    return Error::success();
  return cannotRun("the Vulkan validation layer reported:\n  {}",
                   llvm::join(std::exchange(Messages, {}), "\n  "));
}

static VKAPI_ATTR VkBool32 VKAPI_CALL onMessage(VkDebugUtilsMessageSeverityFlagBitsEXT /*Severity*/,
                                                VkDebugUtilsMessageTypeFlagsEXT /*Types*/,
                                                const VkDebugUtilsMessengerCallbackDataEXT *Data,
                                                void *Log) {
  static_cast<ValidationLog *>(Log)->add(Data->pMessage);
  return VK_FALSE;
}

/// Leaves out general messages, which are the loader's remarks on drivers that it passed over.
static VkDebugUtilsMessengerCreateInfoEXT messengerFor(ValidationLog *Log) {
  return {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
          .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                             VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
          .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
          .pfnUserCallback = onMessage,
          .pUserData = Log};
}

constexpr const char *ValidationLayer = "VK_LAYER_KHRONOS_validation";

static Expected<VkInstance> createHandle(ValidationLog *Log) {
  static constexpr std::array Layers = {ValidationLayer};
  static constexpr std::array Checks = {
      VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT};

  // This messenger hears what is said while the instance itself is created and destroyed.
  const VkDebugUtilsMessengerCreateInfoEXT Listener = messengerFor(Log);
  const VkValidationFeaturesEXT Validation = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                              .pNext = &Listener,
                                              .enabledValidationFeatureCount = count32(Checks),
                                              .pEnabledValidationFeatures = Checks.data()};
  const VkApplicationInfo Application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .pApplicationName = "vyre",
                                         .apiVersion = RequiredVersion};
  VkInstanceCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pApplicationInfo = &Application};
  SmallVector<const char *> Extensions;
  if (Log) {
    Info.pNext = &Validation;
    Info.enabledLayerCount = count32(Layers);
    Info.ppEnabledLayerNames = Layers.data();
    Extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  }
  VkInstance Created = VK_NULL_HANDLE;
  const auto Create = [&](VkInstanceCreateFlags Flags) {
    Info.flags = Flags;
    Info.enabledExtensionCount = count32(Extensions);
    Info.ppEnabledExtensionNames = Extensions.data();
    return vkCreateInstance(&Info, nullptr, &Created);
  };
  // The loader hides MoltenVK unless it is asked for such drivers. One that is too old to hide any
  // refuses the request; listing its extensions first would load every driver a second time.
  Extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
  VkResult Result = Create(VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR);
  if (Result == VK_ERROR_EXTENSION_NOT_PRESENT) {
    Extensions.pop_back();
    Result = Create(0);
  }
  VYRE_CHECK(check(Result, "vkCreateInstance"));
  return Created;
}

Expected<std::unique_ptr<Instance>> Instance::create(ValidationLog *Log) {
  VYRE_CHECK(openLoader());
  auto Self = std::make_unique<Instance>();
  VYRE_TRY(Self->Handle, createHandle(Log));
  volkLoadInstanceOnly(Self->Handle);
  if (Log) {
    const VkDebugUtilsMessengerCreateInfoEXT Info = messengerFor(Log);
    VYRE_CHECK(check(vkCreateDebugUtilsMessengerEXT(Self->Handle, &Info, nullptr, &Self->Messenger),
                     "vkCreateDebugUtilsMessengerEXT"));
    Self->DestroyMessenger = vkDestroyDebugUtilsMessengerEXT;
    VYRE_TRY(const std::vector<VkLayerProperties> Layers,
             enumerate<VkLayerProperties>("vkEnumerateInstanceLayerProperties",
                                          vkEnumerateInstanceLayerProperties));
    for (const VkLayerProperties &Layer : Layers)
      if (StringRef(Layer.layerName) == ValidationLayer)
        Self->LayerRelease = std::min(Self->LayerRelease, Layer.specVersion);
  }
  return Self;
}

Instance::~Instance() {
  if (DestroyMessenger)
    DestroyMessenger(Handle, Messenger, nullptr);
  if (Handle)
    vkDestroyInstance(Handle, nullptr);
}

} // namespace vyre::vulkan
