// Moves bytes between the host and buffers: directly where they are mapped, else in pieces through
// staging memory, so that the host fills or drains one piece while the device copies another.

#ifndef VYRE_LIB_VULKAN_TRANSFERS_H
#define VYRE_LIB_VULKAN_TRANSFERS_H

#include "Stream.h"

namespace vyre::vulkan {

class Transfers {
public:
  Transfers(Stream &Queue, BufferPool &Staging, uint64_t PieceBytes)
      : Queue(Queue), Staging(Staging), PieceBytes(PieceBytes) {}

  /// Small writes wait in the open command buffer for the commands that use them.
  Error write(Region &Target, uint64_t Offset, ArrayRef<std::byte> Bytes);
  Error read(Region &Source, uint64_t Offset, MutableArrayRef<std::byte> Bytes);

private:
  Error readInPieces(Region &Source, uint64_t Offset, MutableArrayRef<std::byte> Bytes);

  Stream &Queue;
  BufferPool &Staging;
  uint64_t PieceBytes;
};

} // namespace vyre::vulkan

#endif // VYRE_LIB_VULKAN_TRANSFERS_H
