// Walks an array piece by piece. Other threads produce the next pieces of a deferred array while
// the caller consumes this one.

#include "vyre/Data/Array.h"

#include <algorithm>
#include <deque>
#include <future>
#include <vector>

namespace vyre {

constexpr uint64_t ArrayPieceBytes = uint64_t{4} << 20;

Error Array::forEachPiece(Consumer Consume) const {
  if (!isDeferred())
    return Consume(0, Bytes);
  const uint64_t Total = size() * Element.bytes();
  const uint64_t Count = llvm::divideCeil(Total, ArrayPieceBytes);
  const uint64_t Slots = std::min<uint64_t>(Threads + 1, Count);
  VYRE_TRY(Array Ring, allocate(Type::U8, Slots * ArrayPieceBytes));
  const auto PieceAt = [&](uint64_t Index) {
    return Ring.mutableBytes().slice(Index % Slots * ArrayPieceBytes,
                                     std::min(ArrayPieceBytes, Total - Index * ArrayPieceBytes));
  };

  std::deque<std::future<FailureReport>> Coming;
  const auto Start = [&](uint64_t Index) {
    if (Index < Count)
      Coming.push_back(std::async(std::launch::async, [this, Index, Piece = PieceAt(Index)] {
        return takeFailure(Produce(Index * ArrayPieceBytes, Piece));
      }));
  };
  for (uint64_t Index = 0; Index < Threads; ++Index)
    Start(Index);
  for (uint64_t Index = 0; Index < Count; ++Index) {
    const FailureReport Produced = Coming.front().get();
    if (Produced.Code != ExitCode::Success)
      return llvm::make_error<Failure>(Produced.Code, Produced.Message);
    Coming.pop_front();
    Start(Index + Threads);
    VYRE_CHECK(Consume(Index * ArrayPieceBytes, PieceAt(Index)));
  }
  return Error::success();
}

Expected<Array> Array::load() const {
  if (!isDeferred())
    return borrow();
  VYRE_TRY(Array Loaded, allocate(Element, Shape));
  VYRE_CHECK(Produce(0, Loaded.mutableBytes()));
  return Loaded;
}

} // namespace vyre
