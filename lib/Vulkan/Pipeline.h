// An entry point compiled for a device, with the layout of its bindings.

#ifndef VYRE_LIB_VULKAN_PIPELINE_H
#define VYRE_LIB_VULKAN_PIPELINE_H

#include "LogicalDevice.h"
#include "vyre/Runtime/Device.h"

#include <array>
#include <memory>

namespace vyre::vulkan {

/// The buffer parameters, then the hidden bindings.
inline constexpr uint32_t SetCount = 2;

VkDescriptorType descriptorType(DescriptorKind Kind);

class Pipeline final : public DeviceKernel {
public:
  static Expected<std::unique_ptr<Pipeline>>
  create(const LogicalDevice &Gpu, ArrayRef<uint32_t> Spirv, const EntryPoint &Entry);

  explicit Pipeline(EntryPoint Entry) : Entry(std::move(Entry)) {}

  static const Pipeline &from(const DeviceKernel &Loaded) {
    return static_cast<const Pipeline &>(Loaded);
  }

  const EntryPoint &entry() const { return Entry; }
  VkPipeline handle() const { return Handle.get(); }
  VkPipelineLayout layout() const { return Layout.get(); }
  VkDescriptorSetLayout setLayout(uint32_t Set) const { return SetLayouts[Set].get(); }
  /// 0 where the parameter block is a uniform buffer.
  uint32_t pushConstantBytes() const {
    return Entry.Parameters.Via == Delivery::Push ? Entry.Parameters.Bytes : 0;
  }

private:
  Error createLayout(const LogicalDevice &Gpu);
  Error compile(const LogicalDevice &Gpu, ArrayRef<uint32_t> Spirv);

  EntryPoint Entry;
  std::array<OwnedSetLayout, SetCount> SetLayouts;
  OwnedPipelineLayout Layout;
  OwnedPipeline Handle;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_PIPELINE_H
