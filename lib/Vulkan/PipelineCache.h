// Makes each pipeline once, and keeps what the driver compiled on disk for later processes.

#ifndef VYRE_LIB_VULKAN_PIPELINECACHE_H
#define VYRE_LIB_VULKAN_PIPELINECACHE_H

#include "Pipeline.h"
#include "vyre/Support/DiskCache.h"
#include "vyre/Support/Trace.h"

#include "llvm/ADT/StringMap.h"

#include <memory>

namespace vyre::vulkan {

class PipelineCache {
public:
  /// Either pointer may be null.
  PipelineCache(const LogicalDevice &Gpu, const DiskCache *Disk, Trace *Timeline)
      : Gpu(Gpu), Disk(Disk), Timeline(Timeline) {}

  Expected<std::unique_ptr<DeviceKernel>> load(ArrayRef<uint32_t> Spirv, const EntryPoint &Entry);

  bool isFull() const { return Made.size() >= NextSweep; }
  /// Destroys the pipelines that no kernel holds. The device must be idle.
  void sweep();

private:
  static constexpr size_t PipelinesPerSweep = 256;

  Expected<std::unique_ptr<Pipeline>> create(ArrayRef<uint32_t> Spirv, const EntryPoint &Entry,
                                             StringRef Key) const;

  const LogicalDevice &Gpu;
  const DiskCache *Disk;
  Trace *Timeline;
  llvm::StringMap<std::shared_ptr<const Pipeline>> Made;
  size_t NextSweep = PipelinesPerSweep;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_PIPELINECACHE_H
