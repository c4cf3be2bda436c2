#include "Collectives.h"

#include "vyre/Ranks/Reduce.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <string>
#include <vector>

namespace vyre {
namespace {

class Exchange {
public:
  Exchange(const Collective &Wanted, Device &On, RankGroup &Ranks)
      : Wanted(Wanted), On(On), Ranks(Ranks), Count(Ranks.place().Count) {}

  Error run() {
    VYRE_CHECK(Ranks.meet(describe(), On.FinishBy));
    const uint64_t Bytes = Wanted.Target->size();
    switch (Wanted.Kind) {
    case Intrinsic::AllReduce:
      return inPieces(Bytes, Count, &Exchange::allReduce);
    case Intrinsic::AllGather:
      return inPieces(std::min(Bytes, Wanted.Source->size()), 1, &Exchange::allGather);
    case Intrinsic::ReduceScatter:
      return inPieces(std::min(Bytes, Wanted.Source->size()), 1, &Exchange::reduceScatter);
    default:
      return inPieces(Bytes, Count, &Exchange::broadcast);
    }
  }

private:
  /// All that the ranks must agree on.
  std::string describe() const {
    const auto Shaped = [&](const DeviceBuffer *Memory) {
      return compose("{}[{}]", Wanted.Element, Memory->size() / Wanted.Element.bytes());
    };
    std::string Text = compose("is at {}({}", spelling(Wanted.Kind), Shaped(Wanted.Target));
    if (Wanted.Kind == Intrinsic::AllGather || Wanted.Kind == Intrinsic::ReduceScatter)
      Text += ", " + Shaped(Wanted.Source);
    if (infoOf(Wanted.Kind).takesReduction())
      Text += compose(", {}", spelling(Wanted.How));
    if (Wanted.Kind == Intrinsic::Broadcast)
      Text += compose(", {}", Wanted.Root);
    return Text + ")";
  }

  /// The parts of all ranks together make a piece. A step covers `Parts` of them.
  Error inPieces(uint64_t Bytes, uint64_t Parts, Error (Exchange::*Step)(uint64_t, uint64_t)) {
    constexpr uint64_t PieceBytes = uint64_t{8} << 20;
    const uint64_t Stride =
        Parts * llvm::alignTo(llvm::divideCeil(PieceBytes, Count), Wanted.Element.bytes());
    for (uint64_t Offset = 0; Offset < Bytes; Offset += Stride)
      VYRE_CHECK((this->*Step)(Offset, std::min(Stride, Bytes - Offset)));
    return Error::success();
  }

  void makeRoom(uint64_t PartBytes) {
    Sent.resize(PartBytes * Count);
    Received.resize(PartBytes * Count);
  }

  MutableArrayRef<std::byte> partOf(std::vector<std::byte> &Piece, uint64_t Rank) const {
    return MutableArrayRef(Piece).slice(Piece.size() / Count * Rank, Piece.size() / Count);
  }

  static uint64_t bytesFrom(uint64_t Offset, const DeviceBuffer *Memory) {
    return Memory->size() - std::min(Offset, Memory->size());
  }

  /// Both leave out what lies past the end of the buffer.
  Error fetch(MutableArrayRef<std::byte> Bytes, uint64_t Offset) {
    Bytes = Bytes.take_front(bytesFrom(Offset, Wanted.Source));
    return Bytes.empty() ? Error::success() : On.read(*Wanted.Source, Bytes, Offset);
  }

  Error deliver(ArrayRef<std::byte> Bytes, uint64_t Offset) {
    Bytes = Bytes.take_front(bytesFrom(Offset, Wanted.Target));
    return Bytes.empty() ? Error::success() : On.write(*Wanted.Target, Bytes, Offset);
  }

  /// Gives this rank's part of `Sent`, combined over all ranks.
  Expected<ArrayRef<std::byte>> reduceParts() {
    VYRE_CHECK(Ranks.allToAll(Sent, Received));
    for (uint64_t Rank = 1; Rank < Count; ++Rank)
      reduceInto(partOf(Received, 0), partOf(Received, Rank), Wanted.Element, Wanted.How);
    return partOf(Received, 0);
  }

  Error allReduce(uint64_t Offset, uint64_t Bytes) {
    makeRoom(llvm::alignTo(llvm::divideCeil(Bytes, Count), Wanted.Element.bytes()));
    VYRE_CHECK(fetch(Sent, Offset));
    VYRE_TRY(const ArrayRef<std::byte> Mine, reduceParts());
    VYRE_CHECK(Ranks.allGather(Mine, Sent));
    return deliver(Sent, Offset);
  }

  Error allGather(uint64_t Offset, uint64_t Bytes) {
    makeRoom(Bytes);
    VYRE_CHECK(fetch(partOf(Sent, 0), Offset));
    VYRE_CHECK(Ranks.allGather(partOf(Sent, 0), Received));
    for (uint64_t Rank = 0; Rank < Count; ++Rank)
      VYRE_CHECK(deliver(partOf(Received, Rank), Rank * Wanted.Source->size() + Offset));
    return Error::success();
  }

  Error reduceScatter(uint64_t Offset, uint64_t Bytes) {
    const auto StartOf = [&](uint64_t Rank) { return Rank * Wanted.Target->size() + Offset; };
    makeRoom(Bytes);
    for (uint64_t Rank = 0; Rank < Count; ++Rank)
      VYRE_CHECK(fetch(partOf(Sent, Rank), StartOf(Rank)));
    VYRE_TRY(const ArrayRef<std::byte> Mine, reduceParts());
    return deliver(Mine.take_front(bytesFrom(StartOf(Ranks.place().Index), Wanted.Source)), Offset);
  }

  Error broadcast(uint64_t Offset, uint64_t Bytes) {
    const bool IsRoot = Ranks.place().Index == Wanted.Root;
    Sent.resize(Bytes);
    if (IsRoot)
      VYRE_CHECK(fetch(Sent, Offset));
    VYRE_CHECK(Ranks.broadcast(Sent, Wanted.Root));
    return IsRoot ? Error::success() : deliver(Sent, Offset);
  }

  const Collective &Wanted;
  Device &On;
  RankGroup &Ranks;
  uint64_t Count;
  std::vector<std::byte> Sent, Received;
};

} // namespace

Error exchange(const Collective &Wanted, Device &On, RankGroup &Ranks) {
  return Exchange(Wanted, On, Ranks).run();
}

} // namespace vyre
