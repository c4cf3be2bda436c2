// Times commands with the device's timestamps.

#ifndef VYRE_LIB_VULKAN_STOPWATCH_H
#define VYRE_LIB_VULKAN_STOPWATCH_H

#include "LogicalDevice.h"

#include <vector>

namespace vyre::vulkan {

class Stopwatch {
public:
  static Expected<Stopwatch> create(const LogicalDevice &Gpu, uint32_t Laps);

  /// Comes before the laps of a command buffer.
  void reset(VkCommandBuffer Commands);
  /// Notes the moment at which all earlier commands are complete. It holds no later one back.
  void lap(VkCommandBuffer Commands);

  /// The tick of each lap, once the command buffer is complete.
  Expected<std::vector<uint64_t>> read() const;
  double nanosecondsBetween(uint64_t FromTick, uint64_t ToTick) const;

private:
  Stopwatch(const LogicalDevice &Gpu, uint32_t Capacity) : Gpu(&Gpu), Capacity(Capacity) {}

  const LogicalDevice *Gpu;
  OwnedQueryPool Pool;
  uint32_t Capacity;
  uint32_t Written = 0;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_STOPWATCH_H
