#include "PipelineCache.h"

#include "vyre/SPIRV/Spirv.h"

#include "llvm/Support/xxhash.h"

namespace vyre::vulkan {

/// All that a pipeline and its launches depend on. It is computed for each job, so it is quick.
static std::string identify(ArrayRef<uint32_t> Spirv, const EntryPoint &Entry) {
  const llvm::XXH128_hash_t Code = llvm::xxh3_128bits(
      {reinterpret_cast<const uint8_t *>(Spirv.data()), Spirv.size() * sizeof(uint32_t)});
  SmallVector<uint64_t, 48> Numbers = {Code.low64,
                                       Code.high64,
                                       Entry.SubgroupSize,
                                       Entry.MaxSubgroupSize,
                                       Entry.Parameters.Bytes,
                                       Entry.isForeign(),
                                       static_cast<uint64_t>(Entry.Parameters.Via),
                                       Entry.Bindings.size()};
  for (const Binding &Bound : Entry.Bindings)
    Numbers.append({static_cast<uint64_t>(Bound.Role), Bound.Set, Bound.Slot,
                    static_cast<uint64_t>(Bound.Descriptor), Bound.IsWritten});
  return charactersOf(ArrayRef(Numbers)).str() + Entry.Name;
}

/// Each pipeline has an entry of its own, so that processes never need to merge their caches.
Expected<std::unique_ptr<Pipeline>>
PipelineCache::create(ArrayRef<uint32_t> Spirv, const EntryPoint &Entry, StringRef Key) const {
  const TracedPhase Phase(Timeline, "create pipeline", Entry.Name);
  if (!Disk)
    return Pipeline::create(Gpu, Spirv, Entry, VK_NULL_HANDLE);
  const std::string DiskKey =
      cacheKeyOf({"pipeline", Gpu.physical().Identity, Key, charactersOf(Spirv)});
  const std::optional<std::string> Stored = Disk->find(DiskKey);
  const VkPipelineCacheCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                          .initialDataSize = Stored ? Stored->size() : 0,
                                          .pInitialData = Stored ? Stored->data() : nullptr};
  VYRE_TRY(const auto Cache, Gpu.make<OwnedPipelineCache>(VYRE_VK(vkCreatePipelineCache), &Info));
  VYRE_TRY(std::unique_ptr<Pipeline> Created, Pipeline::create(Gpu, Spirv, Entry, Cache.get()));
  if (Stored)
    return Created;
  size_t Bytes = 0;
  VYRE_CHECK(Gpu.call(VYRE_VK(vkGetPipelineCacheData), Cache.get(), &Bytes, nullptr));
  std::string Compiled(Bytes, '\0');
  VYRE_CHECK(Gpu.call(VYRE_VK(vkGetPipelineCacheData), Cache.get(), &Bytes, Compiled.data()));
  Disk->store(DiskKey, StringRef(Compiled).take_front(Bytes));
  return Created;
}

Expected<std::unique_ptr<DeviceKernel>> PipelineCache::load(ArrayRef<uint32_t> Spirv,
                                                            const EntryPoint &Entry) {
  const std::string Key = identify(Spirv, Entry);
  std::shared_ptr<const Pipeline> &Known = Made[Key];
  if (!Known) {
    SpirvWords Own = isolateEntryPoint(Spirv, Entry.Name);
    if (!Entry.isForeign())
      Own = withSpecialsPreserved(Own, Gpu.physical().Description);
    VYRE_TRY(Known, create(Own, Entry, Key));
  }
  return std::make_unique<LoadedPipeline>(Known);
}

void PipelineCache::sweep() {
  for (auto Next = Made.begin(); Next != Made.end();)
    if (const auto Each = Next++; Each->second.use_count() <= 1)
      Made.erase(Each);
  NextSweep = Made.size() + PipelinesPerSweep;
}

} // namespace vyre::vulkan
