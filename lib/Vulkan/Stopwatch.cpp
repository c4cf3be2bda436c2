#include "Stopwatch.h"
#include "Submission.h"

#include "llvm/Support/MathExtras.h"

namespace vyre::vulkan {

Expected<Stopwatch> Stopwatch::create(const LogicalDevice &Gpu, uint32_t Laps) {
  if (Gpu.physical().TimestampBits == 0)
    return cannotRun("'{}' has no timestamps to time work with; choose another --device",
                     Gpu.limits().Name);
  Stopwatch Self(Gpu, Laps + 1);
  const VkQueryPoolCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = Self.Capacity};
  VYRE_TRY(Self.Pool, Gpu.make<OwnedQueryPool>(VYRE_VK(vkCreateQueryPool), &Info));
  return Self;
}

void Stopwatch::start(VkCommandBuffer Commands) {
  Gpu->api().vkCmdResetQueryPool(Commands, Pool.get(), 0, Capacity);
  // A timestamp holds nothing back, so without this the timed work could start early.
  recordBarrier(*Gpu, Commands);
  lap(Commands);
}

void Stopwatch::lap(VkCommandBuffer Commands) {
  Gpu->api().vkCmdWriteTimestamp(Commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, Pool.get(),
                                 Written++);
}

Expected<Timings> Stopwatch::read() const {
  std::vector<uint64_t> Ticks(Written);
  VYRE_CHECK(Gpu->call(VYRE_VK(vkGetQueryPoolResults), Pool.get(), 0, Written,
                       Ticks.size() * sizeof(uint64_t), Ticks.data(), sizeof(uint64_t),
                       VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
  const PhysicalDevice &Clock = Gpu->physical();
  const auto Milliseconds = [&](uint64_t From, uint64_t To) {
    // The counter wraps at its number of valid bits.
    const uint64_t Elapsed = (To - From) & llvm::maskTrailingOnes<uint64_t>(Clock.TimestampBits);
    return static_cast<double>(Elapsed) * Clock.NanosecondsPerTick / 1e6;
  };
  Timings Measured;
  Measured.Total = Milliseconds(Ticks.front(), Ticks.back());
  for (size_t I = 1; I < Ticks.size(); ++I)
    Measured.PerCommand.push_back(Milliseconds(Ticks[I - 1], Ticks[I]));
  return Measured;
}

} // namespace vyre::vulkan
