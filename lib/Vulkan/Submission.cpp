#include "Submission.h"

namespace vyre::vulkan {

constexpr VkPipelineStageFlags WorkStages = VK_PIPELINE_STAGE_TRANSFER_BIT |
                                            VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT |
                                            VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT;

static void recordBarrierTo(const LogicalDevice &Gpu, VkCommandBuffer Commands,
                            VkPipelineStageFlags Waiting) {
  const VkMemoryBarrier Barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                   .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                   .dstAccessMask =
                                       VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  Gpu.api().vkCmdPipelineBarrier(Commands, WorkStages, Waiting, 0, 1, &Barrier, 0, nullptr, 0,
                                 nullptr);
}

void recordBarrier(const LogicalDevice &Gpu, VkCommandBuffer Commands) {
  recordBarrierTo(Gpu, Commands, WorkStages);
}

Expected<std::unique_ptr<Submission>> Submission::start(const LogicalDevice &Gpu, Recorder Record) {
  auto Self = std::make_unique<Submission>(Gpu);
  VYRE_CHECK(Self->record(Record));
  VYRE_CHECK(Self->submit());
  return Self;
}

Error Submission::record(Recorder Record) {
  const VkCommandBufferAllocateInfo Request = {.sType =
                                                   VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandPool = Gpu.commandPool(),
                                               .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                               .commandBufferCount = 1};
  VYRE_CHECK(Gpu.call(VYRE_VK(vkAllocateCommandBuffers), &Request, &Commands));
  const VkCommandBufferBeginInfo Begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                          .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  VYRE_CHECK(Gpu.check(Gpu.api().vkBeginCommandBuffer(Commands, &Begin), "vkBeginCommandBuffer"));
  Record(Commands);
  recordBarrierTo(Gpu, Commands, WorkStages | VK_PIPELINE_STAGE_HOST_BIT);
  return Gpu.check(Gpu.api().vkEndCommandBuffer(Commands), "vkEndCommandBuffer");
}

Error Submission::submit() {
  const VkFenceCreateInfo Fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VYRE_TRY(Done, Gpu.make<OwnedFence>(VYRE_VK(vkCreateFence), &Fence));
  const VkSubmitInfo Info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &Commands};
  const VkResult Result = Gpu.api().vkQueueSubmit(Gpu.queue(), 1, &Info, Done.get());
  IsPending = Result == VK_SUCCESS;
  return Gpu.check(Result, "vkQueueSubmit");
}

Error Submission::wait() {
  VkFence Fence = Done.get();
  VYRE_CHECK(Gpu.call(VYRE_VK(vkWaitForFences), 1, &Fence, VK_TRUE, UINT64_MAX));
  IsPending = false;
  return Error::success();
}

Submission::~Submission() {
  // Only a path that already carries an error leaves work pending.
  if (IsPending)
    llvm::consumeError(wait());
  Gpu.api().vkFreeCommandBuffers(Gpu.handle(), Gpu.commandPool(), 1, &Commands);
}

} // namespace vyre::vulkan
