#include "Barriers.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::vulkan {

constexpr VkPipelineStageFlags TransferStage = VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkPipelineStageFlags ComputeStage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
constexpr VkPipelineStageFlags IndirectStage = VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT;
constexpr VkPipelineStageFlags HostStage = VK_PIPELINE_STAGE_HOST_BIT;
constexpr VkPipelineStageFlags WorkStages = TransferStage | ComputeStage | IndirectStage;

constexpr std::array StagesOfKind = {TransferStage, ComputeStage, ComputeStage | IndirectStage};

static VkAccessFlags writesIn(VkPipelineStageFlags Stages) {
  return (Stages & TransferStage ? VK_ACCESS_TRANSFER_WRITE_BIT : VK_ACCESS_NONE) |
         (Stages & ComputeStage ? VK_ACCESS_SHADER_WRITE_BIT : VK_ACCESS_NONE);
}

void Barriers::record(VkCommandBuffer Into, VkPipelineStageFlags Earlier,
                      VkPipelineStageFlags Later) const {
  VkMemoryBarrier Barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                             .srcAccessMask = writesIn(Earlier),
                             .dstAccessMask = writesIn(Later)};
  if (Later & TransferStage)
    Barrier.dstAccessMask |= VK_ACCESS_TRANSFER_READ_BIT;
  if (Later & ComputeStage)
    Barrier.dstAccessMask |= VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT;
  if (Later & IndirectStage)
    Barrier.dstAccessMask |= VK_ACCESS_INDIRECT_COMMAND_READ_BIT;
  if (Later & HostStage)
    Barrier.dstAccessMask |= VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT;
  Gpu.api().vkCmdPipelineBarrier(Into, Earlier, Later, 0, 1, &Barrier, 0, nullptr, 0, nullptr);
}

void Barriers::admit(VkCommandBuffer Into, CommandKind Kind, ArrayRef<Use> Uses) {
  const VkPipelineStageFlags Stages = StagesOfKind[static_cast<size_t>(Kind)];
  View &Mine = Views[static_cast<size_t>(Kind)];
  if (llvm::any_of(Uses, [&](const Use &One) {
        return One.Of->LastWrite > Mine.Seen || (One.Writes && One.Of->LastRead > Mine.Seen);
      })) {
    record(Into, Mine.Unseen, Stages);
    Mine = {Count, 0};
  }
  ++Count;
  for (const Use &One : Uses)
    (One.Writes ? One.Of->LastWrite : One.Of->LastRead) = Count;
  for (View &Each : Views)
    Each.Unseen |= Stages;
}

void Barriers::separate(VkCommandBuffer Into) {
  record(Into, WorkStages, WorkStages | HostStage);
  Views.fill({Count, 0});
}

void Barriers::skipPast(const Barriers &Copy) {
  Count = Copy.Count;
  for (View &Each : Views)
    Each.Unseen = WorkStages;
}

void Barriers::publish(VkCommandBuffer Into) const {
  record(Into, TransferStage | ComputeStage, HostStage);
}

} // namespace vyre::vulkan
