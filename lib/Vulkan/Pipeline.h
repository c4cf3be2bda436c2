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

class Pipeline;

struct LoadedPipeline final : DeviceKernel {
  explicit LoadedPipeline(std::shared_ptr<const Pipeline> Code) : Code(std::move(Code)) {}
  std::shared_ptr<const Pipeline> Code;
};

class Pipeline {
public:
  static Expected<std::unique_ptr<Pipeline>> create(const LogicalDevice &Gpu,
                                                    ArrayRef<uint32_t> Spirv,
                                                    const EntryPoint &Entry, VkPipelineCache Cache);

  explicit Pipeline(EntryPoint Entry) : Entry(std::move(Entry)) {}

  static const Pipeline &from(const DeviceKernel &Loaded) {
    return *static_cast<const LoadedPipeline &>(Loaded).Code;
  }

  const EntryPoint &entry() const { return Entry; }
  VkPipeline handle() const { return Handle.get(); }
  VkPipelineLayout layout() const { return Layout.get(); }
  VkDescriptorSetLayout setLayout(uint32_t Set) const { return SetLayouts[Set].get(); }
  /// In the order of the entry point's bindings.
  ArrayRef<VkDescriptorSetLayoutBinding> slots(uint32_t Set) const { return Slots[Set]; }
  /// 0 where the parameter block is a uniform buffer.
  uint32_t pushConstantBytes() const {
    return Entry.Parameters.Via == Delivery::Push ? Entry.Parameters.Bytes : 0;
  }

private:
  Error createLayout(const LogicalDevice &Gpu);
  Error compile(const LogicalDevice &Gpu, ArrayRef<uint32_t> Spirv, VkPipelineCache Cache);

  EntryPoint Entry;
  std::array<std::vector<VkDescriptorSetLayoutBinding>, SetCount> Slots;
  std::array<OwnedSetLayout, SetCount> SetLayouts;
  OwnedPipelineLayout Layout;
  OwnedPipeline Handle;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_PIPELINE_H
