// A dispatch with its descriptors written, so that recording it cannot fail.

#ifndef VYRE_LIB_VULKAN_LAUNCH_H
#define VYRE_LIB_VULKAN_LAUNCH_H

#include "Allocation.h"
#include "Pipeline.h"

#include <array>
#include <memory>

namespace vyre::vulkan {

class Launch {
public:
  /// The command must outlive the result. `Owner` supplies the buffer of a uniform parameter block.
  static Expected<Launch> prepare(const LogicalDevice &Gpu, Device &Owner,
                                  const DispatchCommand &Dispatch);

  void record(VkCommandBuffer Commands) const;

private:
  Launch(const LogicalDevice &Gpu, const DispatchCommand &Dispatch)
      : Gpu(&Gpu), Dispatch(&Dispatch), Code(&Pipeline::from(*Dispatch.Kernel)) {}

  Error allocateSets();
  void bind(const Binding &Bound, const Allocation &Memory) const;

  const LogicalDevice *Gpu;
  const DispatchCommand *Dispatch;
  const Pipeline *Code;
  std::unique_ptr<DeviceBuffer> UniformBlock;
  OwnedDescriptorPool Pool;
  /// Null where a set is empty.
  std::array<VkDescriptorSet, SetCount> Sets = {};
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_LAUNCH_H
