#include "VulkanDevice.h"

#include "llvm/Support/BuryPointer.h"

#include <cassert>

namespace vyre::vulkan {

Dispatcher::Dispatcher(std::unique_ptr<LogicalDevice> Opened, const VulkanOptions &Options,
                       const Deadline &FinishBy)
    : Gpu(std::move(Opened)),
      Memory{{*Gpu, Placement::Staging},
             {*Gpu, Options.ForceStaging ? Placement::Unmapped : Placement::Resident}},
      Staging(*Gpu, Placement::Staging), Pipelines(*Gpu, Options.Cache, Options.Timeline),
      Queue(*Gpu, Memory, FinishBy, Options.Timeline),
      Mover(Queue, Memory.Host, Options.StagingBytes) {}

Error VulkanDevice::open(const VulkanOptions &Options) {
  assert(Options.StagingBytes > 0 && "pieces of no bytes move nothing");
  VYRE_TRY(Root, traced(Options.Timeline, "create instance",
                        [&] { return Instance::create(Options.Validate ? Log.get() : nullptr); }));
  VYRE_TRY(const std::vector<PhysicalDevice> Candidates,
           traced(Options.Timeline, "find devices", [&] { return findPhysicalDevices(*Root); }));
  VYRE_TRY(const size_t Index,
           selectDevice(descriptionsOf(Candidates), Options.Selector, Options.Turn));
  Description = Candidates[Index].Description;
  if (Options.OnSelected)
    Options.OnSelected(Description);

  const TracedPhase Phase(Options.Timeline, "create device");
  VYRE_TRY(std::unique_ptr<LogicalDevice> Gpu,
           LogicalDevice::create(*Root, Candidates[Index], *Log));
  if (Options.EditFunctions)
    Options.EditFunctions(Gpu->api());
  Parts = std::make_unique<Dispatcher>(std::move(Gpu), Options, FinishBy);
  return Error::success();
}

Expected<std::unique_ptr<DeviceBuffer>> VulkanDevice::allocateAligned(uint64_t Bytes,
                                                                      uint32_t Alignment) {
  BufferPool &Pool = Parts->Memory.Device;
  Expected<Lease> Lent = Pool.take(Bytes, Alignment);
  if (!Lent) {
    // What the pool keeps for reuse may be all that is in the way.
    llvm::consumeError(Lent.takeError());
    VYRE_CHECK(synchronize());
    Pool.trim(Parts->Queue.completed(), 0);
    Lent = Pool.take(Bytes, Alignment);
  }
  if (!Lent)
    return Lent.takeError();
  return std::make_unique<PooledBuffer>(Bytes, std::move(*Lent));
}

Error VulkanDevice::write(DeviceBuffer &To, ArrayRef<std::byte> Bytes, uint64_t Offset) {
  assert(Offset + Bytes.size() <= To.size() && "past the end of the buffer");
  return Parts->Mover.write(PooledBuffer::regionOf(To), Offset, Bytes);
}

Error VulkanDevice::read(const DeviceBuffer &From, MutableArrayRef<std::byte> Bytes,
                         uint64_t Offset) {
  assert(Offset + Bytes.size() <= From.size() && "past the end of the buffer");
  return Parts->Mover.read(PooledBuffer::regionOf(From), Offset, Bytes);
}

Expected<std::unique_ptr<DeviceBuffer>> VulkanDevice::allocateStaging(uint64_t Bytes) {
  VYRE_TRY(Lease Lent, Parts->Staging.take(Bytes));
  return std::make_unique<PooledBuffer>(Bytes, std::move(Lent));
}

Expected<MutableArrayRef<std::byte>> VulkanDevice::map(DeviceBuffer &Staging) {
  const Region &Lent = PooledBuffer::regionOf(Staging);
  if (Lent.LastSubmission > Parts->Queue.submitted())
    VYRE_CHECK(Parts->Queue.flush());
  VYRE_CHECK(Parts->Queue.waitFor(Lent.LastSubmission));
  return Lent.Memory->map(Lent.Offset, Staging.size());
}

Error VulkanDevice::unmap(DeviceBuffer &Staging) {
  const Region &Lent = PooledBuffer::regionOf(Staging);
  return Lent.Memory->flush(Lent.Offset, Staging.size());
}

Expected<std::unique_ptr<DeviceKernel>> VulkanDevice::load(ArrayRef<uint32_t> Spirv,
                                                           const EntryPoint &Entry) {
  if (Parts->Pipelines.isFull()) {
    VYRE_CHECK(synchronize());
    Parts->Pipelines.sweep();
  }
  return Parts->Pipelines.load(Spirv, Entry);
}

/// A missed deadline leaves the device idle or lost, and never busy with work that nobody wants.
Error VulkanDevice::checkDeadline() {
  if (FinishBy.nanosecondsLeft() > 0)
    return Error::success();
  VYRE_CHECK(synchronize());
  return FinishBy.missed();
}

Error VulkanDevice::submit(ArrayRef<Command> Commands, StringRef Label) {
  VYRE_CHECK(checkDeadline());
  VYRE_CHECK(checkCommands(Commands, Description));
  for (const Command &Next : Commands)
    VYRE_CHECK(Parts->Queue.add(Next, Label));
  return GathersCommands ? Error::success() : Parts->Queue.flush();
}

/// It all goes in one command buffer, so that no gap between submissions is timed.
Expected<Timings> VulkanDevice::time(ArrayRef<Command> Setup, ArrayRef<Command> Commands) {
  VYRE_CHECK(checkDeadline());
  VYRE_CHECK(checkCommands(Setup, Description));
  VYRE_CHECK(checkCommands(Commands, Description));
  VYRE_CHECK(synchronize());
  VYRE_TRY(Parts->Laps, Stopwatch::create(*Parts->Gpu, count32(Commands) + 1));
  Stopwatch &Laps = *Parts->Laps;
  VYRE_TRY(Recorder *const Work, Parts->Queue.open());
  for (const Command &Next : Setup)
    VYRE_CHECK(Work->record(Next));
  Laps.reset(Work->commandBuffer());
  Parts->Queue.barriers().separate(Work->commandBuffer());
  Laps.lap(Work->commandBuffer());
  for (const Command &Next : Commands) {
    VYRE_CHECK(Work->record(Next));
    Laps.lap(Work->commandBuffer());
  }
  VYRE_CHECK(synchronize());

  VYRE_TRY(const std::vector<uint64_t> Ticks, Laps.read());
  Timings Measured;
  Measured.Total = Laps.nanosecondsBetween(Ticks.front(), Ticks.back()) / 1e6;
  for (size_t Index = 1; Index < Ticks.size(); ++Index)
    Measured.PerCommand.push_back(Laps.nanosecondsBetween(Ticks[Index - 1], Ticks[Index]) / 1e6);
  return Measured;
}

/// Vulkan cannot cancel work, and destroying what it uses would wait for it or crash.
void VulkanDevice::tearDown() {
  if (Parts && !Parts->Queue.drain()) {
    llvm::BuryPointer(std::move(Parts));
    llvm::BuryPointer(std::move(Root));
    llvm::BuryPointer(std::move(Log));
  }
  Parts.reset();
  Root.reset();
}

Error VulkanDevice::close() {
  Error Unfinished = isLost() ? Error::success() : synchronize();
  tearDown();
  VYRE_CHECK(std::move(Unfinished));
  return Log ? Log->take() : Error::success();
}

} // namespace vyre::vulkan

vyre::Expected<std::unique_ptr<vyre::Device>> vyre::openVulkanDevice(const VulkanOptions &Options) {
  auto Opened = std::make_unique<vulkan::VulkanDevice>();
  VYRE_CHECK(Opened->open(Options));
  return Opened;
}
