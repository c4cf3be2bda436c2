// The Device that the parts of this library make up.

#ifndef VYRE_LIB_VULKAN_VULKANDEVICE_H
#define VYRE_LIB_VULKAN_VULKANDEVICE_H

#include "PipelineCache.h"
#include "Transfers.h"
#include "vyre/Vulkan/Vulkan.h"

#include <memory>
#include <optional>

namespace vyre::vulkan {

/// All that lives on an open device, parents first.
struct Dispatcher {
  Dispatcher(std::unique_ptr<LogicalDevice> Opened, const VulkanOptions &Options,
             const Deadline &FinishBy);

  std::unique_ptr<LogicalDevice> Gpu;
  Pools Memory;
  /// What allocateStaging() lends. Unlike `Memory.Host`, it may get back what the device still
  /// uses.
  BufferPool Staging;
  PipelineCache Pipelines;
  /// The laps of the last call to time().
  std::optional<Stopwatch> Laps;
  Stream Queue;
  Transfers Mover;
};

class VulkanDevice final : public Device {
public:
  ~VulkanDevice() override { tearDown(); }

  static VulkanDevice &from(Device &Opened) { return static_cast<VulkanDevice &>(Opened); }

  Error open(const VulkanOptions &Options);

  const Target &target() const override { return Description; }
  const Instance &instance() const { return *Root; }
  Dispatcher &parts() { return *Parts; }

  Expected<std::unique_ptr<DeviceBuffer>> allocate(uint64_t Bytes) override {
    return allocateAligned(Bytes, 1);
  }
  Expected<std::unique_ptr<DeviceBuffer>> allocateAligned(uint64_t Bytes,
                                                          uint32_t Alignment) override;
  Error write(DeviceBuffer &To, ArrayRef<std::byte> Bytes, uint64_t Offset) override;
  Error read(const DeviceBuffer &From, MutableArrayRef<std::byte> Bytes, uint64_t Offset) override;
  Expected<std::unique_ptr<DeviceBuffer>> allocateStaging(uint64_t Bytes) override;
  Expected<MutableArrayRef<std::byte>> map(DeviceBuffer &Staging) override;
  Error unmap(DeviceBuffer &Staging) override;
  Expected<std::unique_ptr<DeviceKernel>> load(ArrayRef<uint32_t> Spirv,
                                               const EntryPoint &Entry) override;

  Error submit(ArrayRef<Command> Commands, StringRef Label) override;
  Error synchronize() override { return Parts->Queue.finish(); }
  Expected<bool> poll() override { return Parts->Queue.poll(); }
  Expected<Timings> time(ArrayRef<Command> Setup, ArrayRef<Command> Commands) override;
  bool isLost() const override { return Parts && Parts->Queue.isBroken(); }
  Error close() override;

private:
  Error checkDeadline();
  void tearDown();

  Target Description;
  std::unique_ptr<ValidationLog> Log = std::make_unique<ValidationLog>();
  std::unique_ptr<Instance> Root;
  std::unique_ptr<Dispatcher> Parts;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_VULKANDEVICE_H
