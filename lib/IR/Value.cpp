#include "vyre/IR/Value.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APInt.h"
#include "llvm/Support/Error.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace vyre {

using llvm::APFloat;

static_assert(std::endian::native == std::endian::little, "device memory is copied byte for byte");

static const llvm::fltSemantics &semanticsOf(Type T) {
  if (T == Type::F16)
    return APFloat::IEEEhalf();
  if (T == Type::BF16)
    return APFloat::BFloat();
  return T == Type::F32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

static Value fromAPFloat(Type T, const APFloat &Number) {
  return Value::fromBits(T, Number.bitcastToAPInt().getZExtValue());
}

Value Value::fromBits(Type T, uint64_t Bits) {
  Value Result;
  Result.Ty = T;
  Result.Bits = Bits & llvm::maskTrailingOnes<uint64_t>(T.bits());
  if (T.isBool())
    Result.Bits = Result.Bits != 0 ? 1 : 0;
  return Result;
}

Value Value::fromInteger(Type T, Int128 Number) {
  if (T.isBool())
    return fromBool(Number != 0);
  if (!T.isFloat())
    return fromBits(T, static_cast<uint64_t>(Number));
  const std::array Words = {static_cast<uint64_t>(Number), static_cast<uint64_t>(Number >> 64)};
  APFloat Rounded(semanticsOf(T));
  Rounded.convertFromAPInt(llvm::APInt(128, Words), true, APFloat::rmNearestTiesToEven);
  return fromAPFloat(T, Rounded);
}

Value Value::fromDouble(Type T, double Number) {
  if (std::isnan(Number))
    return fromAPFloat(T, APFloat::getQNaN(semanticsOf(T)));
  if (T == Type::F32)
    return fromBits(T, std::bit_cast<uint32_t>(static_cast<float>(Number)));
  if (T == Type::F64)
    return fromBits(T, std::bit_cast<uint64_t>(Number));
  APFloat Rounded(Number);
  bool LosesInfo = false;
  Rounded.convert(semanticsOf(T), APFloat::rmNearestTiesToEven, &LosesInfo);
  return fromAPFloat(T, Rounded);
}

/// The fast way for the types that the host has. Nothing where the number is out of range.
template <typename Float>
static std::optional<Value> readNative(Type T, StringRef Text) {
  Float Number = 0;
  if (std::from_chars(Text.begin(), Text.end(), Number).ec != std::errc())
    return std::nullopt;
  return Value::fromDouble(T, Number);
}

std::optional<Value> Value::fromDecimal(Type T, StringRef Text) {
  double Nearest = 0;
  const auto [End, Status] = std::from_chars(Text.begin(), Text.end(), Nearest);
  if (Status == std::errc::invalid_argument || End != Text.end())
    return std::nullopt;
  if (Status == std::errc() && (T == Type::F64 || !std::isfinite(Nearest)))
    return fromDouble(T, Nearest);
  if (T == Type::F32)
    if (const std::optional<Value> Native = readNative<float>(T, Text))
      return Native;

  APFloat Rounded(semanticsOf(T));
  if (llvm::errorToBool(Rounded.convertFromString(Text, APFloat::rmNearestTiesToEven).takeError()))
    return std::nullopt;
  return Rounded.isFinite() ? std::optional(fromAPFloat(T, Rounded)) : std::nullopt;
}

Value Value::load(Type T, const std::byte *From) {
  uint64_t Pattern = 0;
  std::memcpy(&Pattern, From, T.bytes());
  return fromBits(T, Pattern);
}

void Value::store(std::byte *To) const { std::memcpy(To, &Bits, Ty.bytes()); }

Int128 Value::asInteger() const {
  return Ty.isSigned() ? Int128(llvm::SignExtend64(Bits, Ty.bits())) : Int128(Bits);
}

double Value::asDouble() const {
  if (Ty == Type::F32)
    return std::bit_cast<float>(static_cast<uint32_t>(Bits));
  if (Ty == Type::F64)
    return std::bit_cast<double>(Bits);
  return APFloat(semanticsOf(Ty), llvm::APInt(Ty.bits(), Bits)).convertToDouble();
}

template <typename Float, typename... Formats>
static std::string toChars(Float Number, Formats... Format) {
  std::array<char, 64> Text{};
  return {Text.data(), std::to_chars(Text.begin(), Text.end(), Number, Format...).ptr};
}

/// std::to_chars knows no 16-bit floats, so try one digit after another.
static std::string shortestHalf(Value V) {
  for (int Digits = 1;; ++Digits) {
    const std::string Text = toChars(V.asDouble(), std::chars_format::general, Digits);
    if (Value::fromDecimal(V.type(), Text) == V)
      return toChars(Value::fromDecimal(Type::F64, Text).value_or(V).asDouble());
  }
}

std::string toString(Value V) {
  if (V.type().isBool())
    return V.asBool() ? "true" : "false";
  if (!V.type().isFloat())
    return toString(V.asInteger());
  const double Number = V.asDouble();
  if (std::isnan(Number))
    return "nan";
  if (V.type() == Type::F32)
    return toChars(static_cast<float>(Number));
  return V.type() == Type::F64 ? toChars(Number) : shortestHalf(V);
}

} // namespace vyre
