// The C++ type behind each element type, for loops over more elements than Value is fast enough
// for.

#ifndef VYRE_LIB_DATA_NATIVE_H
#define VYRE_LIB_DATA_NATIVE_H

#include "vyre/IR/Type.h"

#include "llvm/Support/ErrorHandling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstring>
#include <limits>

namespace vyre::data {

enum class Bool32 : uint32_t { False, True };

/// A 16-bit IEEE float: f16 has 10 fraction bits and bf16 has 7.
template <int FractionBits>
struct Float16 {
  static constexpr int Precision = FractionBits + 1;
  static constexpr int Bias = (1 << (14 - FractionBits)) - 1;
  static constexpr uint16_t Sign = 0x8000;
  static constexpr uint16_t Infinity = (2 * Bias + 1) << FractionBits;

  Float16() = default;

  /// Rounds to nearest even. A fraction that rounds up carries into the exponent by itself.
  explicit Float16(double Number) {
    const int Exponent = std::max(exponentOf(Number), 1 - Bias);
    if (std::isnan(Number)) {
      Bits = Infinity | 1 << (FractionBits - 1);
      return;
    }
    Bits = std::signbit(Number) ? Sign : 0;
    if (Exponent > Bias) {
      Bits |= Infinity;
      return;
    }
    const double Units = std::rint(std::abs(Number) * twoTo(FractionBits - Exponent));
    Bits |= ((Exponent + Bias - 1) << FractionBits) + static_cast<int>(Units);
  }

  explicit operator double() const {
    const int Magnitude = Bits & ~Sign;
    if (Magnitude > Infinity)
      return std::numeric_limits<double>::quiet_NaN();
    const int Field = std::max(Magnitude >> FractionBits, 1);
    const int Units = Magnitude - ((Field - 1) << FractionBits);
    const double Number = Magnitude == Infinity ? std::numeric_limits<double>::infinity()
                                                : Units * twoTo(Field - Bias - FractionBits);
    return (Bits & Sign) != 0 ? -Number : Number;
  }

  uint16_t Bits;

private:
  static int exponentOf(double Number) {
    return static_cast<int>(std::bit_cast<uint64_t>(Number) >> 52 & 0x7FF) - 1023;
  }
  static double twoTo(int Exponent) {
    return std::bit_cast<double>(static_cast<uint64_t>(Exponent + 1023) << 52);
  }
};

template <typename T>
concept NativeFloat = !std::integral<T> && !std::same_as<T, Bool32>;

/// Calls `Visit` with a zero of the C++ type that holds elements of type `Element`.
template <typename Visitor>
auto withNativeType(Type Element, const Visitor &Visit) {
  // clang-format off
  switch (Element.kind()) {
  case Type::Bool: return Visit(Bool32{});
  case Type::U8:   return Visit(uint8_t{});
  case Type::I8:   return Visit(int8_t{});
  case Type::U16:  return Visit(uint16_t{});
  case Type::I16:  return Visit(int16_t{});
  case Type::U32:  return Visit(uint32_t{});
  case Type::I32:  return Visit(int32_t{});
  case Type::U64:  return Visit(uint64_t{});
  case Type::I64:  return Visit(int64_t{});
  case Type::F16:  return Visit(Float16<10>{});
  case Type::BF16: return Visit(Float16<7>{});
  case Type::F32:  return Visit(float{});
  case Type::F64:  return Visit(double{});
  case Type::Void:
  case Type::Invalid: break;
  }
  // clang-format on
  llvm_unreachable("an array holds values");
}

/// The elements of a mapped file need not be aligned.
template <typename T>
T loadAt(const std::byte *Elements, uint64_t Position) {
  T Element;
  std::memcpy(&Element, Elements + Position * sizeof(T), sizeof(T));
  return Element;
}

template <typename T>
void storeAt(std::byte *Elements, uint64_t Position, T Element) {
  std::memcpy(Elements + Position * sizeof(T), &Element, sizeof(T));
}

/// The exact number, as a double for a float and else as an Int128.
template <typename T>
auto widen(T Element) {
  if constexpr (NativeFloat<T>)
    return static_cast<double>(Element);
  else if constexpr (std::integral<T>)
    return static_cast<Int128>(Element);
  else
    return static_cast<Int128>(Element != Bool32::False);
}

/// Rounds a double or an Int128 to a float type, or converts it exactly to another type.
/// False where the type cannot hold the number.
template <typename T, typename Wide>
bool narrow(Wide Number, T &Result) {
  if constexpr (NativeFloat<T>) {
    Result = static_cast<T>(Number);
    return !std::isinf(widen(Result)) || std::isinf(static_cast<double>(Number));
  } else if constexpr (std::integral<T>) {
    constexpr auto Lowest = static_cast<Wide>(std::numeric_limits<T>::min());
    constexpr auto PastHighest = static_cast<Wide>(Int128{std::numeric_limits<T>::max()} + 1);
    const bool InRange = Number >= Lowest && Number < PastHighest;
    Result = InRange ? static_cast<T>(Number) : 0;
    return static_cast<Wide>(Result) == Number;
  } else {
    Result = Number == 1 ? Bool32::True : Bool32::False;
    return Number == 0 || Number == 1;
  }
}

} // namespace vyre::data

#endif // VYRE_LIB_DATA_NATIVE_H
