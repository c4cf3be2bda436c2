// The types of values: a scalar, or a vector of two to four scalars.

#ifndef VYRE_IR_TYPE_H
#define VYRE_IR_TYPE_H

#include "vyre/Support/Int128.h"
#include "vyre/Support/LLVM.h"

#include <cstdint>
#include <optional>
#include <string>

namespace vyre {

class Type {
public:
  enum Kind : uint8_t {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    BF16,
    F32,
    F64,
    /// The result of a function that returns nothing.
    Void,
    /// What a reader gives to something that it has reported, so that no second error follows.
    Invalid,
  };

  // NOLINTNEXTLINE(google-explicit-constructor): `Type::U32` is meant to read as a type.
  constexpr Type(Kind Element = Invalid, unsigned Lanes = 1)
      : Element(Element), Lanes(static_cast<uint8_t>(Lanes)) {}

  /// Reads "f32" or "vec4<f32>".
  static std::optional<Type> fromName(StringRef Name);
  static ArrayRef<Type> scalars();
  static Type integer(unsigned Bits, bool IsSigned);

  Kind kind() const { return Element; }
  unsigned lanes() const { return Lanes; }
  Type scalar() const { return Element; }
  Type withLanes(unsigned Count) const { return {Element, Count}; }

  /// Neither Void nor Invalid.
  bool isValue() const { return Element < Void; }
  bool isVector() const { return Lanes > 1; }

  /// These describe the lanes, so they hold for vectors too.
  bool isBool() const { return Element == Bool; }
  bool isInteger() const { return Element >= U8 && Element <= I64; }
  bool isSigned() const {
    return Element == I8 || Element == I16 || Element == I32 || Element == I64;
  }
  bool isUnsigned() const { return isInteger() && !isSigned(); }
  bool isFloat() const { return Element >= F16 && Element <= F64; }

  /// The width of one lane in memory. A bool takes 32 bits.
  unsigned bits() const;
  unsigned bytes() const { return bits() / 8 * Lanes; }

  /// The range of an integer or bool lane.
  Int128 minimum() const;
  Int128 maximum() const;
  bool holds(Int128 Number) const { return Number >= minimum() && Number <= maximum(); }

  bool operator==(const Type &) const = default;

private:
  Kind Element;
  uint8_t Lanes;
};

std::string toString(Type T);
/// Without this overload `Type::U32` would print as an integer.
inline std::string toString(Type::Kind Kind) { return toString(Type(Kind)); }

} // namespace vyre

#endif // VYRE_IR_TYPE_H
