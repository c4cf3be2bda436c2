// One command buffer on its way through the queue.

#ifndef VYRE_LIB_VULKAN_SUBMISSION_H
#define VYRE_LIB_VULKAN_SUBMISSION_H

#include "LogicalDevice.h"

#include <memory>

namespace vyre::vulkan {

/// Makes later transfers and dispatches wait for earlier ones, and see what those wrote.
void recordBarrier(const LogicalDevice &Gpu, VkCommandBuffer Commands);

/// Its destructor waits, so whatever is declared before it stays alive while the device works.
class Submission {
public:
  using Recorder = function_ref<void(VkCommandBuffer)>;

  /// What the commands write is visible to later submissions, and to the host after wait().
  static Expected<std::unique_ptr<Submission>> start(const LogicalDevice &Gpu, Recorder Record);

  explicit Submission(const LogicalDevice &Gpu) : Gpu(Gpu) {}
  Submission(const Submission &) = delete;
  Submission &operator=(const Submission &) = delete;
  ~Submission();

  Error wait();

private:
  Error record(Recorder Record);
  Error submit();

  const LogicalDevice &Gpu;
  VkCommandBuffer Commands = VK_NULL_HANDLE;
  OwnedFence Done;
  bool IsPending = false;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_SUBMISSION_H
