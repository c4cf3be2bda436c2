#include "PhysicalDevice.h"
#include "vyre/Vulkan/Vulkan.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace vyre {

Expected<std::vector<Target>> listVulkanDevices() {
  VYRE_TRY(const std::unique_ptr<vulkan::Instance> Root, vulkan::Instance::create(nullptr));
  VYRE_TRY(const std::vector<vulkan::PhysicalDevice> Devices, vulkan::findPhysicalDevices(*Root));
  return vulkan::descriptionsOf(Devices);
}

static bool matches(StringRef Selector, size_t Index, const Target &Candidate) {
  // Digits are always an index: most names have some, so a wrong index would match one by chance.
  if (size_t Wanted = 0; !Selector.getAsInteger(10, Wanted))
    return Wanted == Index;
  return Selector == "auto" || StringRef(Candidate.Name).contains_insensitive(Selector);
}

Expected<size_t> selectDevice(ArrayRef<Target> Devices, StringRef Selector, size_t Turn) {
  SmallVector<size_t> Best;
  SmallVector<std::string> Choices;
  for (const auto [Index, Candidate] : llvm::enumerate(Devices)) {
    Choices.push_back(compose("{} for '{}'", Index, Candidate.Name));
    if (!matches(Selector, Index, Candidate))
      continue;
    if (!Best.empty() && Candidate.Kind < Devices[Best[0]].Kind)
      Best.clear();
    if (Best.empty() || Candidate.Kind == Devices[Best[0]].Kind)
      Best.push_back(Index);
  }
  if (Best.empty())
    return cannotRun("no device matches '{}'; use 'auto', a part of a name, or an index: {}",
                     Selector, llvm::join(Choices, ", "));
  return Best[Turn % Best.size()];
}

} // namespace vyre
