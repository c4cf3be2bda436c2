#include "Allocation.h"

#include "llvm/Support/MathExtras.h"

#include <cassert>
#include <cstring>

namespace vyre::vulkan {

constexpr VkMemoryPropertyFlags Local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags Visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
/// The host reads uncached memory many times slower than the device copies it.
constexpr VkMemoryPropertyFlags Cached = Visible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

/// The properties to look for, best first.
static SmallVector<VkMemoryPropertyFlags, 2> wishesFor(Placement Where) {
  switch (Where) {
  case Placement::Resident:
    return {Local | Cached, Local};
  case Placement::Unmapped:
    return {Local};
  case Placement::Staging:
    return {Cached, Visible};
  }
  llvm_unreachable("unknown placement");
}

namespace {
struct MemoryChoice {
  uint32_t TypeIndex;
  bool ShouldMap;
};
} // namespace

/// Vulkan lists plainer and faster types first, so the first that fits is the best.
static Expected<MemoryChoice> chooseMemory(const VkPhysicalDeviceMemoryProperties &Offered,
                                           uint32_t AllowedTypes, Placement Where) {
  for (const VkMemoryPropertyFlags Wish : wishesFor(Where))
    for (uint32_t Index = 0; Index < Offered.memoryTypeCount; ++Index)
      if ((AllowedTypes >> Index & 1) != 0 &&
          (Offered.memoryTypes[Index].propertyFlags & Wish) == Wish)
        return MemoryChoice{Index, (Wish & Visible) != 0};
  return cannotRun("the device offers no memory for buffers; choose another with --device");
}

Expected<std::unique_ptr<Allocation>> Allocation::create(const LogicalDevice &Gpu, uint64_t Bytes,
                                                         Placement Where) {
  auto Self = std::make_unique<Allocation>(Gpu);
  const bool HasAddress = Where != Placement::Staging && Gpu.limits().has(Feature::DeviceAddress);
  VkBufferCreateInfo Info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = Bytes,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
               VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
  if (HasAddress)
    Info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  VYRE_TRY(Self->Handle, Gpu.make<OwnedBuffer>(VYRE_VK(vkCreateBuffer), &Info));
  VYRE_CHECK(Self->bindMemory(Where, HasAddress));
  const VkBufferDeviceAddressInfo Query = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                           .buffer = Self->handle()};
  if (HasAddress)
    Self->Address = Gpu.api().vkGetBufferDeviceAddress(Gpu.handle(), &Query);
  return Self;
}

Error Allocation::bindMemory(Placement Where, bool HasAddress) {
  VkMemoryRequirements Needs;
  Gpu.api().vkGetBufferMemoryRequirements(Gpu.handle(), handle(), &Needs);
  VYRE_TRY(const MemoryChoice Choice,
           chooseMemory(Gpu.physical().Memory, Needs.memoryTypeBits, Where));
  const VkMemoryAllocateFlagsInfo Addressed = {.sType =
                                                   VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                               .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo Info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .pNext = HasAddress ? &Addressed : nullptr,
                                     .allocationSize = Needs.size,
                                     .memoryTypeIndex = Choice.TypeIndex};
  if (Error Refusal = Gpu.make<OwnedMemory>(VYRE_VK(vkAllocateMemory), &Info).moveInto(Memory)) {
    const VkPhysicalDeviceMemoryProperties &Offered = Gpu.physical().Memory;
    const uint64_t HeapBytes =
        Offered.memoryHeaps[Offered.memoryTypes[Choice.TypeIndex].heapIndex].size;
    return withContext(compose("cannot take {} more bytes of the {} that '{}' has (memoryHeaps)",
                               Needs.size, HeapBytes, Gpu.limits().Name),
                       std::move(Refusal));
  }
  VYRE_CHECK(Gpu.call(VYRE_VK(vkBindBufferMemory), handle(), Memory.get(), 0));
  if (!Choice.ShouldMap)
    return Error::success();
  return Gpu.call(VYRE_VK(vkMapMemory), Memory.get(), 0, VK_WHOLE_SIZE, 0, &Mapping);
}

/// Coherent memory needs no flush, but takes one at no cost, so both kinds go the same way.
VkMappedMemoryRange Allocation::granulesOf(uint64_t Offset, uint64_t Bytes) const {
  const uint64_t Granule = Gpu.physical().Alignment;
  const uint64_t Start = llvm::alignDown(Offset, Granule);
  return {.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
          .memory = Memory.get(),
          .offset = Start,
          .size = llvm::alignTo(Offset + Bytes, Granule) - Start};
}

Expected<MutableArrayRef<std::byte>> Allocation::map(uint64_t Offset, uint64_t Bytes) const {
  assert(isMapped());
  const VkMappedMemoryRange Range = granulesOf(Offset, Bytes);
  VYRE_CHECK(Gpu.call(VYRE_VK(vkInvalidateMappedMemoryRanges), 1, &Range));
  return MutableArrayRef(static_cast<std::byte *>(Mapping) + Offset, Bytes);
}

Error Allocation::flush(uint64_t Offset, uint64_t Bytes) const {
  const VkMappedMemoryRange Range = granulesOf(Offset, Bytes);
  return Gpu.call(VYRE_VK(vkFlushMappedMemoryRanges), 1, &Range);
}

Error Allocation::store(ArrayRef<std::byte> From, uint64_t Offset) const {
  if (From.empty())
    return Error::success();
  assert(isMapped());
  // The flush writes whole granules back, so the rest of them must be up to date.
  if (granulesOf(Offset, From.size()).size != From.size())
    VYRE_CHECK(map(Offset, From.size()).takeError());
  std::memcpy(static_cast<std::byte *>(Mapping) + Offset, From.data(), From.size());
  return flush(Offset, From.size());
}

Error Allocation::load(MutableArrayRef<std::byte> To, uint64_t Offset) const {
  if (To.empty())
    return Error::success();
  VYRE_TRY(const ArrayRef<std::byte> From, map(Offset, To.size()));
  std::memcpy(To.data(), From.data(), To.size());
  return Error::success();
}

} // namespace vyre::vulkan
