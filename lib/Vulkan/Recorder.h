// Turns the runtime's commands into those of a command buffer, and keeps what they need.

#ifndef VYRE_LIB_VULKAN_RECORDER_H
#define VYRE_LIB_VULKAN_RECORDER_H

#include "BufferPool.h"
#include "Descriptors.h"
#include "Pipeline.h"

#include <array>
#include <vector>

namespace vyre::vulkan {

/// Refuses workgroup counts past the device's limits.
Error checkCommands(ArrayRef<Command> Commands, const Target &Limits);

class Recorder {
public:
  Recorder(const LogicalDevice &Gpu, Pools &Memory, Barriers &Order)
      : Gpu(Gpu), Memory(Memory), Order(Order), Sets(Gpu) {}

  /// The command buffer will be submission number `Number`.
  void begin(VkCommandBuffer Commands, uint64_t Number);
  VkCommandBuffer commandBuffer() const { return Into; }

  /// A command that has passed checkCommands().
  Error record(const Command &Next);
  /// Copies through staging memory, which is kept until reset().
  Error upload(Region &To, uint64_t Offset, ArrayRef<std::byte> Bytes);
  void copy(Region &To, uint64_t ToOffset, Region &From, uint64_t FromOffset, uint64_t Bytes);
  uint64_t stagedBytes() const { return StagedBytes; }

  /// Copies the small regions that commands have written to their mirrors. Results and status words
  /// then need no submission of their own to be read.
  Error updateMirrors();
  /// Instead, for a command buffer that may run at any time.
  void forbidMirrors();

  /// Once the device has finished with the command buffer.
  Error reset();

private:
  struct Touch {
    Region *Of;
    bool Writes;
  };

  Error recordOne(const ZeroCommand &Zero);
  Error recordOne(const CopyCommand &Copy);
  Error recordOne(const DispatchCommand &Dispatch);

  Expected<Region *> keep(BufferPool &From, uint64_t Bytes);
  Error bind(const DispatchCommand &Dispatch, ArrayRef<std::byte> Block,
             SmallVectorImpl<Touch> &Touched);
  void admit(CommandKind Kind, ArrayRef<Touch> Touched);
  void wantMirror(Region &Written);

  const LogicalDevice &Gpu;
  Pools &Memory;
  Barriers &Order;
  Descriptors Sets;
  std::vector<Lease> Kept;
  uint64_t StagedBytes = 0;
  std::vector<Region *> ToMirror;

  VkCommandBuffer Into = VK_NULL_HANDLE;
  uint64_t Submission = 0;
  const Pipeline *BoundPipeline = nullptr;
  std::array<VkDescriptorSet, SetCount> BoundSets = {};
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_RECORDER_H
