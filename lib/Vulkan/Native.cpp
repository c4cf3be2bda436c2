#include "VulkanDevice.h"

#include "vyre/Vulkan/Native.h"

namespace vyre {

using namespace vulkan;

NativeHandles nativeHandlesOf(Device &Gpu) {
  VulkanDevice &Opened = VulkanDevice::from(Gpu);
  const LogicalDevice &Logical = *Opened.parts().Gpu;
  return {Opened.instance().handle(), Logical.physical().Handle, Logical.handle(), Logical.queue(),
          Logical.physical().QueueFamily};
}

VkDescriptorBufferInfo nativeRangeOf(const DeviceBuffer &Memory) {
  Region &Lent = PooledBuffer::regionOf(Memory);
  Lent.Mirrored = Region::Mirroring::Never;
  return {Lent.Memory->handle(), Lent.Offset, paddedSize(Memory.size())};
}

namespace {
struct ForeignRecording final : Recording {
  explicit ForeignRecording(Dispatcher &Parts)
      : Order(Parts.Queue.barriers()), Work(*Parts.Gpu, Parts.Memory, Order) {}

  /// A copy, since the device's own commands cannot count on barriers that may never run.
  Barriers Order;
  Recorder Work;
};
} // namespace

Expected<std::unique_ptr<Recording>> recordInto(VkCommandBuffer Into, Device &Gpu,
                                                ArrayRef<Command> Commands) {
  Dispatcher &Parts = VulkanDevice::from(Gpu).parts();
  VYRE_CHECK(checkCommands(Commands, Gpu.target()));
  VYRE_CHECK(Parts.Queue.flush());
  auto Kept = std::make_unique<ForeignRecording>(Parts);
  Kept->Work.begin(Into, Parts.Queue.submitted());
  Kept->Order.separate(Into);
  Error Outcome = [&]() -> Error {
    for (const Command &Next : Commands)
      VYRE_CHECK(Kept->Work.record(Next));
    return Error::success();
  }();
  Kept->Order.separate(Into);
  Kept->Work.forbidMirrors();
  Parts.Queue.barriers().skipPast(Kept->Order);
  VYRE_CHECK(std::move(Outcome));
  return Kept;
}

} // namespace vyre
