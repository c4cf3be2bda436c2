// Converts through a block of doubles or of Int128s, so that each type needs a loop in and a loop
// out rather than a loop for every other type.

#include "vyre/Data/Convert.h"
#include "Element.h"
#include "Native.h"

#include <array>

namespace vyre::data {

template <typename Wide>
static void widenBlock(const Array &From, uint64_t First, MutableArrayRef<Wide> Block) {
  const std::byte *Elements = From.bytes().data();
  withNativeType(From.elementType(), [&]<typename T>(T Zero) {
    if constexpr (std::same_as<decltype(widen(Zero)), Wide>)
      for (size_t I = 0; I < Block.size(); ++I)
        Block[I] = widen(loadAt<T>(Elements, First + I));
  });
}

/// Returns how many numbers the element type could hold before one that it could not.
template <typename Wide>
static size_t narrowBlock(ArrayRef<Wide> Block, Array &To, uint64_t First) {
  std::byte *Elements = To.mutableBytes().data();
  return withNativeType(To.elementType(), [Block, Elements, First]<typename T>(T Narrowed) {
    size_t Count = 0;
    for (; Count < Block.size() && narrow(Block[Count], Narrowed); ++Count)
      storeAt(Elements, First + Count, Narrowed);
    return Count;
  });
}

/// Returns the position of the first element that does not fit, or the size.
template <typename Wide>
static uint64_t convertThrough(const Array &From, Array &To) {
  std::array<Wide, 1024> Buffer{};
  for (uint64_t First = 0; First < From.size(); First += Buffer.size()) {
    const auto Block = MutableArrayRef<Wide>(Buffer).take_front(From.size() - First);
    widenBlock(From, First, Block);
    if (const size_t Count = narrowBlock<Wide>(Block, To, First); Count < Block.size())
      return First + Count;
  }
  return From.size();
}

Expected<Array> convertArray(const Array &From, Type Element) {
  VYRE_TRY(Array To, Array::allocate(Element, From.shape()));
  // Files hold bf16 as f32. Moving the bits keeps the sign and the payload of a NaN.
  if (From.elementType() == Type::BF16 && Element == Type::F32) {
    for (uint64_t I = 0; I < From.size(); ++I)
      storeAt(To.mutableBytes().data(), I,
              uint32_t{loadAt<uint16_t>(From.bytes().data(), I)} << 16);
    return To;
  }
  const uint64_t Stop = From.elementType().isFloat() ? convertThrough<double>(From, To)
                                                     : convertThrough<Int128>(From, To);
  if (Stop == From.size())
    return To;
  return withContext(compose("element {}", describeIndex(From.shape(), Stop)),
                     cannotHold(Element, toString(From.at(Stop))));
}

} // namespace vyre::data
