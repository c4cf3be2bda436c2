// The runtime's commands, ready to be recorded into a command buffer.

#ifndef VYRE_LIB_VULKAN_COMMANDLIST_H
#define VYRE_LIB_VULKAN_COMMANDLIST_H

#include "Launch.h"

#include <variant>
#include <vector>

namespace vyre::vulkan {

class CommandList {
public:
  /// The commands must outlive the result, and the result any submission that it is recorded in.
  static Expected<CommandList> prepare(const LogicalDevice &Gpu, Device &Owner,
                                       ArrayRef<Command> Commands);

  /// Puts a barrier between each two commands. `AfterEach` may add to a command before that.
  void record(VkCommandBuffer Into, function_ref<void()> AfterEach = nullptr) const;

private:
  explicit CommandList(const LogicalDevice &Gpu) : Gpu(&Gpu) {}

  void recordOne(VkCommandBuffer Into, const ZeroCommand &Zero) const;
  void recordOne(VkCommandBuffer Into, const CopyCommand &Copy) const;
  static void recordOne(VkCommandBuffer Into, const Launch &Ready) { Ready.record(Into); }

  const LogicalDevice *Gpu;
  std::vector<std::unique_ptr<DeviceBuffer>> Zeros;
  std::vector<std::variant<ZeroCommand, CopyCommand, Launch>> Prepared;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_COMMANDLIST_H
