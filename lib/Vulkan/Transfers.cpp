#include "Transfers.h"

#include <algorithm>

namespace vyre::vulkan {

Error Transfers::write(Region &Target, uint64_t Offset, ArrayRef<std::byte> Bytes) {
  if (Target.Memory->isMapped() && Target.LastSubmission <= Queue.completed())
    return Target.store(Bytes, Offset);
  for (uint64_t Done = 0; Done < Bytes.size(); Done += PieceBytes) {
    VYRE_TRY(Recorder *const Work, Queue.open());
    VYRE_CHECK(Work->upload(Target, Offset + Done, Bytes.drop_front(Done).take_front(PieceBytes)));
    if (Work->stagedBytes() >= PieceBytes)
      VYRE_CHECK(Queue.flush());
  }
  return Error::success();
}

Error Transfers::read(Region &Source, uint64_t Offset, MutableArrayRef<std::byte> Bytes) {
  const bool IsMirrored =
      Source.Mirrored == Region::Mirroring::Due || Source.Mirrored == Region::Mirroring::Current;
  if (!IsMirrored && !Source.Memory->isMapped() && !Bytes.empty())
    return readInPieces(Source, Offset, Bytes);
  VYRE_CHECK(Queue.finish());
  return (IsMirrored ? *Source.Mirror : Source).load(Bytes, Offset);
}

/// Starts each piece before it waits for the one before.
Error Transfers::readInPieces(Region &Source, uint64_t Offset, MutableArrayRef<std::byte> Bytes) {
  Lease Arriving;
  MutableArrayRef<std::byte> Destination;
  const auto Receive = [&]() -> Error {
    if (!Arriving)
      return Error::success();
    VYRE_CHECK(Queue.waitFor(Arriving->LastSubmission));
    return Arriving->load(Destination);
  };
  for (uint64_t Done = 0; Done < Bytes.size(); Done += PieceBytes) {
    const MutableArrayRef<std::byte> Piece = Bytes.drop_front(Done).take_front(PieceBytes);
    VYRE_TRY(Recorder *const Work, Queue.open());
    Expected<Lease> Next = Staging.take(Piece.size());
    if (!Next) // The host must not reuse the piece that is still arriving.
      return llvm::joinErrors(Next.takeError(), Receive());
    Work->copy(**Next, 0, Source, Offset + Done, Piece.size());
    VYRE_CHECK(Queue.flush());
    VYRE_CHECK(Receive());
    Arriving = std::move(*Next);
    Destination = Piece;
  }
  return Receive();
}

} // namespace vyre::vulkan
