#include "CommandList.h"
#include "Stopwatch.h"
#include "Transfers.h"
#include "vyre/Vulkan/Vulkan.h"

#include <cassert>
#include <optional>

namespace vyre {

using namespace vulkan;

namespace {

class VulkanDevice final : public Device {
public:
  Error open(const VulkanOptions &Options);

  const Target &target() const override { return Description; }

  Expected<std::unique_ptr<DeviceBuffer>> allocate(uint64_t Bytes) override {
    return Allocation::create(*Gpu, Bytes, BufferPlacement);
  }

  Error write(DeviceBuffer &To, ArrayRef<std::byte> Bytes, uint64_t Offset) override {
    return Mover->write(Allocation::from(To), Bytes, Offset);
  }

  Error read(const DeviceBuffer &From, MutableArrayRef<std::byte> Bytes, uint64_t Offset) override {
    return Mover->read(Allocation::from(From), Bytes, Offset);
  }

  Expected<std::unique_ptr<DeviceKernel>> load(ArrayRef<uint32_t> Spirv,
                                               const EntryPoint &Entry) override {
    return Pipeline::create(*Gpu, Spirv, Entry);
  }

  Error submit(ArrayRef<Command> Commands, StringRef Label) override;
  Expected<Timings> time(ArrayRef<Command> Setup, ArrayRef<Command> Commands) override;
  Error close() override;

private:
  Error submitAndWait(Submission::Recorder Record);

  Target Description;
  Placement BufferPlacement = Placement::Resident;
  ValidationLog Log;
  std::unique_ptr<Instance> Root;
  std::unique_ptr<LogicalDevice> Gpu;
  std::optional<Transfers> Mover;
};

} // namespace

Error VulkanDevice::open(const VulkanOptions &Options) {
  assert(Options.StagingBytes > 0 && "a ring of no bytes moves nothing");
  VYRE_TRY(Root, Instance::create(Options.Validate ? &Log : nullptr));
  VYRE_TRY(const std::vector<PhysicalDevice> Candidates, findPhysicalDevices(*Root));
  VYRE_TRY(const size_t Index, selectDevice(descriptionsOf(Candidates), Options.Selector));
  VYRE_TRY(Gpu, LogicalDevice::create(Candidates[Index], Log));
  Description = Gpu->limits();
  BufferPlacement = Options.ForceStaging ? Placement::Unmapped : Placement::Resident;
  Mover.emplace(*Gpu, Options.StagingBytes);
  return Error::success();
}

Error VulkanDevice::submitAndWait(Submission::Recorder Record) {
  VYRE_TRY(const std::unique_ptr<Submission> Work, Submission::start(*Gpu, Record));
  return Work->wait();
}

Error VulkanDevice::submit(ArrayRef<Command> Commands, StringRef /*Label*/) {
  VYRE_TRY(const CommandList Work, CommandList::prepare(*Gpu, *this, Commands));
  return submitAndWait([&](VkCommandBuffer Into) { Work.record(Into); });
}

Expected<Timings> VulkanDevice::time(ArrayRef<Command> Setup, ArrayRef<Command> Commands) {
  VYRE_TRY(const CommandList Untimed, CommandList::prepare(*Gpu, *this, Setup));
  VYRE_TRY(const CommandList Timed, CommandList::prepare(*Gpu, *this, Commands));
  VYRE_TRY(Stopwatch Clock, Stopwatch::create(*Gpu, count32(Commands)));
  VYRE_CHECK(submitAndWait([&](VkCommandBuffer Into) {
    Untimed.record(Into);
    Clock.start(Into);
    Timed.record(Into, [&] { Clock.lap(Into); });
  }));
  return Clock.read();
}

Error VulkanDevice::close() {
  Mover.reset();
  Gpu.reset();
  Root.reset();
  return Log.take();
}

Expected<std::unique_ptr<Device>> openVulkanDevice(const VulkanOptions &Options) {
  auto Opened = std::make_unique<VulkanDevice>();
  VYRE_CHECK(Opened->open(Options));
  return Opened;
}

} // namespace vyre
