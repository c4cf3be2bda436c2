#include "Stopwatch.h"

#include "llvm/Support/MathExtras.h"

#include <cassert>

namespace vyre::vulkan {

Expected<Stopwatch> Stopwatch::create(const LogicalDevice &Gpu, uint32_t Laps) {
  if (Gpu.physical().TimestampBits == 0)
    return cannotRun("'{}' has no timestamps to time work with; choose another --device",
                     Gpu.limits().Name);
  Stopwatch Self(Gpu, Laps);
  const VkQueryPoolCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = Laps};
  VYRE_TRY(Self.Pool, Gpu.make<OwnedQueryPool>(VYRE_VK(vkCreateQueryPool), &Info));
  return Self;
}

void Stopwatch::reset(VkCommandBuffer Commands) {
  Gpu->api().vkCmdResetQueryPool(Commands, Pool.get(), 0, Capacity);
  Written = 0;
}

void Stopwatch::lap(VkCommandBuffer Commands) {
  assert(Written < Capacity && "more laps than were asked for");
  Gpu->api().vkCmdWriteTimestamp(Commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, Pool.get(),
                                 Written++);
}

Expected<std::vector<uint64_t>> Stopwatch::read() const {
  std::vector<uint64_t> Ticks(Written);
  VYRE_CHECK(Gpu->call(VYRE_VK(vkGetQueryPoolResults), Pool.get(), 0, Written,
                       Ticks.size() * sizeof(uint64_t), Ticks.data(), sizeof(uint64_t),
                       VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
  return Ticks;
}

double Stopwatch::nanosecondsBetween(uint64_t FromTick, uint64_t ToTick) const {
  const PhysicalDevice &Clock = Gpu->physical();
  // The counter wraps at its number of valid bits.
  const uint64_t Ticks =
      (ToTick - FromTick) & llvm::maskTrailingOnes<uint64_t>(Clock.TimestampBits);
  return static_cast<double>(Ticks) * Clock.NanosecondsPerTick;
}

} // namespace vyre::vulkan
