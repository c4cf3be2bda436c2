#include "CommandList.h"
#include "Submission.h"

#include <cassert>
#include <utility>

namespace vyre::vulkan {

Expected<CommandList> CommandList::prepare(const LogicalDevice &Gpu, Device &Owner,
                                           ArrayRef<Command> Commands) {
  CommandList Self(Gpu);
  for (const Command &Next : Commands) {
    if (const auto *Zero = std::get_if<ZeroCommand>(&Next)) {
      if (Zero->Offset % 4 == 0 && (Zero->Bytes == ToTheEnd || Zero->Bytes % 4 == 0)) {
        Self.Prepared.emplace_back(*Zero);
        continue;
      }
      VYRE_TRY(Self.Zeros.emplace_back(), Owner.allocate(Zero->length()));
      VYRE_CHECK(Owner.write(*Self.Zeros.back(), std::vector<std::byte>(Zero->length())));
      Self.Prepared.emplace_back(
          CopyCommand{Zero->Target, Self.Zeros.back().get(), Zero->Offset, 0, Zero->length()});
    } else if (const auto *Copy = std::get_if<CopyCommand>(&Next)) {
      Self.Prepared.emplace_back(*Copy);
    } else {
      VYRE_TRY(Launch Ready, Launch::prepare(Gpu, Owner, std::get<DispatchCommand>(Next)));
      Self.Prepared.emplace_back(std::move(Ready));
    }
  }
  return Self;
}

void CommandList::record(VkCommandBuffer Into, function_ref<void()> AfterEach) const {
  for (const auto &Next : Prepared) {
    if (&Next != &Prepared.front())
      recordBarrier(*Gpu, Into);
    std::visit([&](const auto &One) { recordOne(Into, One); }, Next);
    if (AfterEach)
      AfterEach();
  }
}

void CommandList::recordOne(VkCommandBuffer Into, const ZeroCommand &Zero) const {
  if (Zero.length() > 0)
    Gpu->api().vkCmdFillBuffer(Into, Allocation::from(*Zero.Target).handle(), Zero.Offset,
                               Zero.Bytes, 0);
}

void CommandList::recordOne(VkCommandBuffer Into, const CopyCommand &Copy) const {
  const Allocation &From = Allocation::from(*Copy.Source);
  const Allocation &To = Allocation::from(*Copy.Target);
  const VkBufferCopy Whole = {Copy.SourceOffset, Copy.TargetOffset, Copy.length()};
  if (Whole.size > 0)
    Gpu->api().vkCmdCopyBuffer(Into, From.handle(), To.handle(), 1, &Whole);
}

} // namespace vyre::vulkan
