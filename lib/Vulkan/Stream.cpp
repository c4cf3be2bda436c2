#include "Stream.h"

namespace vyre::vulkan {

constexpr size_t MostInFlight = 3;
/// Long enough to hide the cost of a submission, and short enough that the device starts early.
constexpr uint32_t MostCommands = 512;
/// Idle memory that each pool keeps for later work.
constexpr uint64_t KeptPoolBytes = uint64_t{256} << 20;

Stream::Stream(const LogicalDevice &Gpu, Pools &Memory, const Deadline &FinishBy, Trace *Timeline)
    : Gpu(Gpu), Memory(Memory), FinishBy(FinishBy), Timeline(Timeline), Order(Gpu) {
  if (Timeline && Gpu.physical().TimestampBits > 0)
    Track.emplace(*Timeline);
}

VkResult Stream::waitForOldest() const {
  VkFence Fence = InFlight.front()->Done.get();
  return Gpu.api().vkWaitForFences(Gpu.handle(), 1, &Fence, VK_TRUE, FinishBy.nanosecondsLeft());
}

bool Stream::drain() {
  for (; !InFlight.empty(); InFlight.pop_front()) {
    // Vulkan counts the work of a lost device as complete.
    const VkResult Result = HasTimedOut ? VK_TIMEOUT : waitForOldest();
    if (Result != VK_SUCCESS && Result != VK_ERROR_DEVICE_LOST)
      return false;
  }
  return true;
}

Error Stream::checkIntact() const {
  if (IsBroken)
    return cannotRun("the device failed earlier, and takes no more work");
  return Error::success();
}

Error Stream::breakOn(Error Result) {
  IsBroken |= static_cast<bool>(Result);
  return Result;
}

Expected<std::unique_ptr<Stream::Frame>> Stream::createFrame() {
  auto Fresh = std::make_unique<Frame>(Frame{Recorder(Gpu, Memory, Order)});
  const VkCommandPoolCreateInfo Pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                        .queueFamilyIndex = Gpu.physical().QueueFamily};
  VYRE_TRY(Fresh->Pool, Gpu.make<OwnedCommandPool>(VYRE_VK(vkCreateCommandPool), &Pool));
  const VkCommandBufferAllocateInfo Request = {.sType =
                                                   VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandPool = Fresh->Pool.get(),
                                               .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                               .commandBufferCount = 1};
  VYRE_CHECK(Gpu.call(VYRE_VK(vkAllocateCommandBuffers), &Request, &Fresh->Commands));
  const VkFenceCreateInfo Fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VYRE_TRY(Fresh->Done, Gpu.make<OwnedFence>(VYRE_VK(vkCreateFence), &Fence));
  if (Track) {
    VYRE_TRY(Fresh->Laps, Stopwatch::create(Gpu, MostCommands + 1));
  }
  return Fresh;
}

Expected<Recorder *> Stream::open() {
  VYRE_CHECK(checkIntact());
  if (Open)
    return &Open->Work;
  if (InFlight.size() == MostInFlight)
    VYRE_CHECK(waitFor(completed() + 1));
  VYRE_TRY(std::unique_ptr<Frame> Next, Spare.empty() ? createFrame() : Spare.pop_back_val());
  const VkCommandBufferBeginInfo Begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                          .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  VYRE_CHECK(
      Gpu.check(Gpu.api().vkBeginCommandBuffer(Next->Commands, &Begin), "vkBeginCommandBuffer"));
  Open = std::move(Next);
  Open->Work.begin(Open->Commands, Submitted + 1);
  return &Open->Work;
}

static StringRef nameOf(const Command &Traced) {
  if (const auto *Dispatch = std::get_if<DispatchCommand>(&Traced))
    return Pipeline::from(*Dispatch->Kernel).entry().Name;
  return std::holds_alternative<ZeroCommand>(Traced) ? "zero" : "copy";
}

Error Stream::add(const Command &Next, StringRef Label) {
  VYRE_TRY(Recorder *const Work, open());
  if (Open->Label != Label) {
    Open->Label = Label;
    Gpu.insertLabel(Open->Commands, Open->Label);
  }
  if (Open->Laps && Open->CommandCount == 0) {
    Open->Laps->reset(Open->Commands);
    Open->Laps->lap(Open->Commands);
  }
  ++Open->CommandCount;
  VYRE_CHECK(Work->record(Next));
  if (Open->Laps) {
    Open->Laps->lap(Open->Commands);
    Open->Events.push_back({nameOf(Next).str(), Open->Label, {}, {}});
  }
  return Open->CommandCount >= MostCommands ? flush() : Error::success();
}

Error Stream::submit(Frame &Full) {
  const TracedPhase Phase(Timeline, "submit");
  VYRE_CHECK(Full.Work.updateMirrors());
  Order.publish(Full.Commands);
  VYRE_CHECK(Gpu.check(Gpu.api().vkEndCommandBuffer(Full.Commands), "vkEndCommandBuffer"));
  const VkSubmitInfo Info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &Full.Commands};
  Full.Submitted = Trace::Clock::now();
  const VkResult Result = Gpu.api().vkQueueSubmit(Gpu.queue(), 1, &Info, Full.Done.get());
  // Any other failure leaves the queue as it was.
  if (Result == VK_SUCCESS || Result == VK_ERROR_DEVICE_LOST) {
    InFlight.push_back(std::move(Open));
    ++Submitted;
  }
  return Gpu.check(Result, "vkQueueSubmit");
}

static Error labelled(StringRef Label, Error Result) {
  return Label.empty() ? std::move(Result) : withContext(Label, std::move(Result));
}

Error Stream::flush() {
  VYRE_CHECK(checkIntact());
  if (!Open)
    return Error::success();
  Frame &Full = *Open;
  return breakOn(labelled(Full.Label, submit(Full)));
}

Error Stream::retireOldest() {
  Frame &Oldest = *InFlight.front();
  const VkResult Result = traced(Timeline, "wait", [&] { return waitForOldest(); });
  HasTimedOut = Result == VK_TIMEOUT;
  if (Result != VK_SUCCESS)
    return labelled(Oldest.Label,
                    HasTimedOut ? FinishBy.missed() : Gpu.check(Result, "vkWaitForFences"));
  Spare.push_back(std::move(InFlight.front()));
  InFlight.pop_front();
  if (!Oldest.Events.empty())
    VYRE_CHECK(Track->add(*Oldest.Laps, Oldest.Events, Oldest.Submitted));
  Oldest.Events.clear();
  Oldest.CommandCount = 0;
  Oldest.Label.clear();
  VkFence Fence = Oldest.Done.get();
  VYRE_CHECK(Gpu.call(VYRE_VK(vkResetFences), 1, &Fence));
  VYRE_CHECK(Gpu.call(VYRE_VK(vkResetCommandPool), Oldest.Pool.get(), 0));
  VYRE_CHECK(Oldest.Work.reset());
  Memory.Device.trim(completed(), KeptPoolBytes);
  Memory.Host.trim(completed(), KeptPoolBytes);
  return Error::success();
}

Error Stream::waitFor(uint64_t Submission) {
  VYRE_CHECK(checkIntact());
  while (completed() < Submission)
    VYRE_CHECK(breakOn(retireOldest()));
  return Error::success();
}

Error Stream::finish() {
  VYRE_CHECK(flush());
  return waitFor(Submitted);
}

Expected<bool> Stream::poll() {
  VYRE_CHECK(flush());
  while (!InFlight.empty()) {
    const VkResult Status = Gpu.api().vkGetFenceStatus(Gpu.handle(), InFlight.front()->Done.get());
    if (Status == VK_NOT_READY)
      return false;
    VYRE_CHECK(breakOn(Gpu.check(Status, "vkGetFenceStatus")));
    VYRE_CHECK(breakOn(retireOldest()));
  }
  return true;
}

} // namespace vyre::vulkan
