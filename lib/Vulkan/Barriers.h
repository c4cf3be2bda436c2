// Puts a barrier before a command only where it conflicts with one that may still be running.

#ifndef VYRE_LIB_VULKAN_BARRIERS_H
#define VYRE_LIB_VULKAN_BARRIERS_H

#include "LogicalDevice.h"

#include <array>

namespace vyre::vulkan {

/// The numbers of the last commands that used some memory. They count from 1.
struct History {
  uint64_t LastRead = 0;
  uint64_t LastWrite = 0;
};

enum class CommandKind : uint8_t { Transfer, Dispatch, IndirectDispatch };

/// A barrier reaches back over earlier command buffers, so one of these serves a whole queue.
class Barriers {
public:
  struct Use {
    History *Of;
    bool Writes;
  };

  explicit Barriers(const LogicalDevice &Gpu) : Gpu(Gpu) {}

  /// Call it just before recording each command.
  void admit(VkCommandBuffer Into, CommandKind Kind, ArrayRef<Use> Uses);

  /// Makes all later commands, and the host, wait for all earlier ones and see what they wrote.
  void separate(VkCommandBuffer Into);
  /// Lets the host see what earlier commands wrote, once their fence has signalled.
  void publish(VkCommandBuffer Into) const;

  /// Counts the commands that a copy of this has admitted, but none of its barriers.
  void skipPast(const Barriers &Copy);

private:
  /// What commands of one kind can rely on. A barrier that names fewer stages is cheaper.
  struct View {
    /// All commands up to this one are complete and visible.
    uint64_t Seen = 0;
    /// The stages of the later ones.
    VkPipelineStageFlags Unseen = 0;
  };

  void record(VkCommandBuffer Into, VkPipelineStageFlags Earlier, VkPipelineStageFlags Later) const;

  const LogicalDevice &Gpu;
  uint64_t Count = 0;
  std::array<View, 3> Views;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_BARRIERS_H
