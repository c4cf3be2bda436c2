#include "Transfers.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace vyre::vulkan {

Error Transfers::write(const Allocation &Target, ArrayRef<std::byte> Bytes, uint64_t Offset) {

  if (Target.isMapped())
    return Target.store(Bytes, Offset);
  const auto Upload = [&](const Piece &Part) -> Expected<std::unique_ptr<Submission>> {
    VYRE_CHECK(Part.Half->store(Bytes.slice(Part.Offset, Part.Size)));
    return copy(*Part.Half, Target, {.dstOffset = Offset + Part.Offset, .size = Part.Size});
  };
  return stream(Bytes.size(), Upload, [](const Piece &) { return Error::success(); });
}

Error Transfers::read(const Allocation &Source, MutableArrayRef<std::byte> Bytes, uint64_t Offset) {

  if (Source.isMapped())
    return Source.load(Bytes, Offset);
  const auto Download = [&](const Piece &Part) {
    return copy(Source, *Part.Half, {.srcOffset = Offset + Part.Offset, .size = Part.Size});
  };
  return stream(Bytes.size(), Download, [&](const Piece &Part) {
    return Part.Half->load(Bytes.slice(Part.Offset, Part.Size));
  });
}

Error Transfers::stream(uint64_t Bytes, StartCopy Start, FinishCopy Finish) {
  Piece Previous = {};
  std::unique_ptr<Submission> InFlight;
  const auto FinishPrevious = [&]() -> Error {
    if (!InFlight)
      return Error::success();
    VYRE_CHECK(InFlight->wait());
    return Finish(Previous);
  };
  for (uint64_t Offset = 0; Offset < Bytes; Offset += MaxPieceBytes) {
    VYRE_TRY(const Piece Next, pieceAt(Offset, Bytes));
    VYRE_TRY(std::unique_ptr<Submission> Started, Start(Next));
    VYRE_CHECK(FinishPrevious());
    Previous = Next;
    InFlight = std::move(Started);
  }
  return FinishPrevious();
}

Expected<Transfers::Piece> Transfers::pieceAt(uint64_t Offset, uint64_t Bytes) {
  const uint64_t Size = std::min(MaxPieceBytes, Bytes - Offset);
  std::unique_ptr<Allocation> &Half = Halves[Offset / MaxPieceBytes % Halves.size()];
  if (!Half || Half->size() < Size) {
    VYRE_TRY(Half, Allocation::create(Gpu, Size, Placement::Staging));
  }
  return Piece{Half.get(), Offset, Size};
}

Expected<std::unique_ptr<Submission>> Transfers::copy(const Allocation &From, const Allocation &To,
                                                      VkBufferCopy Region) const {
  return Submission::start(Gpu, [&](VkCommandBuffer Commands) {
    Gpu.api().vkCmdCopyBuffer(Commands, From.handle(), To.handle(), 1, &Region);
  });
}

} // namespace vyre::vulkan
