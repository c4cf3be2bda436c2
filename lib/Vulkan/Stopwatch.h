// Times commands with the device's timestamps.

#ifndef VYRE_LIB_VULKAN_STOPWATCH_H
#define VYRE_LIB_VULKAN_STOPWATCH_H

#include "LogicalDevice.h"
#include "vyre/Runtime/Device.h"

namespace vyre::vulkan {

class Stopwatch {
public:
  static Expected<Stopwatch> create(const LogicalDevice &Gpu, uint32_t Laps);

  /// Each notes the moment at which all earlier commands are complete.
  void start(VkCommandBuffer Commands);
  void lap(VkCommandBuffer Commands);

  /// Once the submission that holds the start and every lap is complete.
  Expected<Timings> read() const;

private:
  Stopwatch(const LogicalDevice &Gpu, uint32_t Capacity) : Gpu(&Gpu), Capacity(Capacity) {}

  const LogicalDevice *Gpu;
  OwnedQueryPool Pool;
  uint32_t Capacity;
  uint32_t Written = 0;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_STOPWATCH_H
