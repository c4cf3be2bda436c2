// The queue as one stream of work. Commands gather in an open command buffer, and a few submitted
// ones may be in flight, so that the host records while the device works and memory stays bounded.

#ifndef VYRE_LIB_VULKAN_STREAM_H
#define VYRE_LIB_VULKAN_STREAM_H

#include "DeviceTrack.h"
#include "Recorder.h"

#include <deque>
#include <memory>
#include <optional>
#include <string>

namespace vyre::vulkan {

class Stream {
public:
  /// Waits end at `FinishBy`, as it is at the time. `Timeline` may be null.
  Stream(const LogicalDevice &Gpu, Pools &Memory, const Deadline &FinishBy, Trace *Timeline);

  /// The open command buffer, which is begun if there is none.
  Expected<Recorder *> open();
  /// Adds to that, and submits it when it is long.
  Error add(const Command &Next, StringRef Label);
  /// Submits the open command buffer, if there is one.
  Error flush();

  /// Submissions are numbered from 1.
  uint64_t submitted() const { return Submitted; }
  uint64_t completed() const { return Submitted - InFlight.size(); }
  Error waitFor(uint64_t Submission);
  /// Flushes, and waits for everything.
  Error finish();
  Expected<bool> poll();
  /// Comes before destruction, and waits for what was submitted. False if some of it may still run.
  [[nodiscard]] bool drain();

  Barriers &barriers() { return Order; }
  /// After a failure to submit or to wait, what the buffers hold is unknown, and all calls fail.
  bool isBroken() const { return IsBroken; }

private:
  /// A command buffer with all that it needs. It is reused once it is complete.
  struct Frame {
    Recorder Work;
    OwnedCommandPool Pool = nullptr;
    VkCommandBuffer Commands = VK_NULL_HANDLE;
    OwnedFence Done = nullptr;
    uint32_t CommandCount = 0;
    std::string Label = {};
    /// Only for a trace.
    std::optional<Stopwatch> Laps = std::nullopt;
    std::vector<Trace::Event> Events = {};
    Trace::Clock::time_point Submitted = {};
  };

  Error checkIntact() const;
  Error breakOn(Error Result);
  Expected<std::unique_ptr<Frame>> createFrame();
  Error submit(Frame &Full);
  VkResult waitForOldest() const;
  Error retireOldest();

  const LogicalDevice &Gpu;
  Pools &Memory;
  const Deadline &FinishBy;
  Trace *Timeline;
  std::optional<DeviceTrack> Track;
  Barriers Order;

  std::unique_ptr<Frame> Open;
  std::deque<std::unique_ptr<Frame>> InFlight;
  SmallVector<std::unique_ptr<Frame>> Spare;
  uint64_t Submitted = 0;
  bool IsBroken = false;
  bool HasTimedOut = false;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_STREAM_H
