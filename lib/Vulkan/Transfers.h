// Moves bytes between the host and buffers: directly where they are mapped, else through a ring of
// two staging buffers, so that the host fills or drains one while the device copies the other.

#ifndef VYRE_LIB_VULKAN_TRANSFERS_H
#define VYRE_LIB_VULKAN_TRANSFERS_H

#include "Allocation.h"
#include "Submission.h"

#include <array>
#include <memory>

namespace vyre::vulkan {

class Transfers {
public:
  /// Mapped memory is slow to allocate, so each half is made when it is needed, and is no larger.
  Transfers(const LogicalDevice &Gpu, uint64_t MaxPieceBytes)
      : Gpu(Gpu), MaxPieceBytes(MaxPieceBytes) {}

  Error write(const Allocation &Target, ArrayRef<std::byte> Bytes, uint64_t Offset);
  Error read(const Allocation &Source, MutableArrayRef<std::byte> Bytes, uint64_t Offset);

private:
  /// A part of a transfer, and the half of the ring that it goes through.
  struct Piece {
    const Allocation *Half;
    uint64_t Offset;
    uint64_t Size;
  };

  using StartCopy = function_ref<Expected<std::unique_ptr<Submission>>(const Piece &)>;
  using FinishCopy = function_ref<Error(const Piece &)>;

  /// Starts each piece before it waits for the one before, and then finishes that.
  Error stream(uint64_t Bytes, StartCopy Start, FinishCopy Finish);
  Expected<Piece> pieceAt(uint64_t Offset, uint64_t Bytes);
  Expected<std::unique_ptr<Submission>> copy(const Allocation &From, const Allocation &To,
                                             VkBufferCopy Region) const;

  const LogicalDevice &Gpu;
  uint64_t MaxPieceBytes;
  std::array<std::unique_ptr<Allocation>, 2> Halves;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_TRANSFERS_H
