// Finds and opens Vulkan devices. The loader is opened on first use, so nothing links against it.

#ifndef VYRE_VULKAN_VULKAN_H
#define VYRE_VULKAN_VULKAN_H

#include "vyre/Runtime/Device.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

struct VolkDeviceTable;

namespace vyre {

class DiskCache;
class Trace;

/// The devices that have Vulkan 1.2 and can compute. A device's index is its place in this list.
/// Fails where there is none.
Expected<std::vector<Target>> listVulkanDevices();

/// The index that `auto`, an index, or a part of a name in either case stands for. Among several
/// matches it prefers a discrete GPU, then an integrated one, then a software device. The
/// processes of a host take turns among the matches of that kind.
Expected<size_t> selectDevice(ArrayRef<Target> Devices, StringRef Selector, size_t Turn = 0);

struct VulkanOptions {
  /// As for selectDevice().
  std::string Selector = "auto";
  size_t Turn = 0;
  /// Runs under the Khronos validation layer. Whatever it reports fails the operation that caused
  /// it, or Device::close().
  bool Validate = false;
  /// Sends transfers through staging memory even where the host could map the buffers.
  bool ForceStaging = false;
  /// The size of the pieces in which they go, a few at a time. Not 0.
  uint64_t StagingBytes = uint64_t{4} << 20;
  /// Where the driver's compiled code is kept, and where work is traced. Each is null, or outlives
  /// the device.
  const DiskCache *Cache = nullptr;
  Trace *Timeline = nullptr;
  /// Hears of the device before the slow work of opening it, so that another thread can compile.
  std::function<void(const Target &)> OnSelected = nullptr;
  /// May replace the functions that were loaded for the device, to watch calls or make them fail.
  std::function<void(VolkDeviceTable &)> EditFunctions = nullptr;
};

Expected<std::unique_ptr<Device>> openVulkanDevice(const VulkanOptions &Options);

} // namespace vyre

#endif // VYRE_VULKAN_VULKAN_H
