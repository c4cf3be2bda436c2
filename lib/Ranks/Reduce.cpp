#include "vyre/Ranks/Reduce.h"

#include "vyre/IR/Evaluate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>

namespace vyre {

template <typename T, typename Operator>
static void combineAs(MutableArrayRef<std::byte> Total, ArrayRef<std::byte> Next,
                      Operator Combine) {
  for (size_t Offset = 0; Offset < Total.size(); Offset += sizeof(T)) {
    T Left;
    T Right;
    std::memcpy(&Left, Total.data() + Offset, sizeof(T));
    std::memcpy(&Right, Next.data() + Offset, sizeof(T));
    Left = static_cast<T>(Combine(Left, Right));
    std::memcpy(Total.data() + Offset, &Left, sizeof(T));
  }
}

template <typename T>
static void reduceIntegers(MutableArrayRef<std::byte> Total, ArrayRef<std::byte> Next,
                           Reduction How) {
  using Bits = std::make_unsigned_t<T>;
  switch (How) {
  case Reduction::Sum:
    return combineAs<Bits>(Total, Next, std::plus());
  case Reduction::Min:
    return combineAs<T>(Total, Next, std::ranges::min);
  case Reduction::Max:
    return combineAs<T>(Total, Next, std::ranges::max);
  case Reduction::And:
    return combineAs<Bits>(Total, Next, std::bit_and());
  case Reduction::Or:
    return combineAs<Bits>(Total, Next, std::bit_or());
  case Reduction::Xor:
    return combineAs<Bits>(Total, Next, std::bit_xor());
  case Reduction::Product:
    llvm_unreachable("no collective multiplies");
  }
}

template <typename Signed>
static void reduceWidth(MutableArrayRef<std::byte> Total, ArrayRef<std::byte> Next, Type Element,
                        Reduction How) {
  if (Element.isSigned())
    reduceIntegers<Signed>(Total, Next, How);
  else
    reduceIntegers<std::make_unsigned_t<Signed>>(Total, Next, How);
}

void reduceInto(MutableArrayRef<std::byte> Total, ArrayRef<std::byte> Next, Type Element,
                Reduction How) {
  // Where C++ has the same arithmetic, a typed loop is many times faster than evaluate().
  if (Element.isInteger()) {
    constexpr std::array ByWidth = {reduceWidth<int8_t>, reduceWidth<int16_t>, reduceWidth<int32_t>,
                                    reduceWidth<int64_t>};
    return ByWidth[std::countr_zero(Element.bytes())](Total, Next, Element, How);
  }
  if (How == Reduction::Sum && Element == Type::F32)
    return combineAs<float>(Total, Next, std::plus());
  if (How == Reduction::Sum && Element == Type::F64)
    return combineAs<double>(Total, Next, std::plus());

  constexpr std::array Operators = {Op::Add, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor};
  for (size_t Offset = 0; Offset < Total.size(); Offset += Element.bytes())
    evaluate(Operators[static_cast<size_t>(How)],
             {Value::load(Element, &Total[Offset]), Value::load(Element, &Next[Offset])})
        .store(&Total[Offset]);
}

} // namespace vyre
