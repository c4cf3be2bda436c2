// One scalar with its type: what literals hold and what evaluate() computes with.

#ifndef VYRE_IR_VALUE_H
#define VYRE_IR_VALUE_H

#include "vyre/IR/Type.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace vyre {

class Value {
public:
  Value() = default;

  /// Keeps the low bits that the type has room for. Any bits but zero make a bool true.
  static Value fromBits(Type T, uint64_t Bits);
  static Value fromBool(bool Truth) { return fromBits(Type::Bool, Truth ? 1 : 0); }
  /// Wraps for an integer type, and rounds once, to nearest even, for a float type.
  static Value fromInteger(Type T, Int128 Number);
  /// Rounds to a float type, to nearest even. Every NaN becomes the type's one quiet NaN.
  static Value fromDouble(Type T, double Number);
  /// Rounds a decimal such as "-1.5e3", "inf" or "nan" once to a float type, in any locale.
  /// Gives nothing for other text, and for a finite number past the type's largest.
  static std::optional<Value> fromDecimal(Type T, StringRef Text);

  /// Reads or writes `bytes()` little-endian bytes.
  static Value load(Type T, const std::byte *From);
  void store(std::byte *To) const;

  Type type() const { return Ty; }
  /// The bit pattern, extended with zeros.
  uint64_t bits() const { return Bits; }
  bool asBool() const { return Bits != 0; }
  /// The number that an integer or a bool stands for.
  Int128 asInteger() const;
  /// The number that a float stands for, exactly.
  double asDouble() const;

  /// Compares types and bits, so NaN equals itself and 0.0 does not equal -0.0.
  bool operator==(const Value &) const = default;

private:
  Type Ty;
  uint64_t Bits = 0;
};

/// "true", "-7", or the shortest decimal that reads back as the same float: "2.5", "1", "1e+20".
std::string toString(Value V);

} // namespace vyre

#endif // VYRE_IR_VALUE_H
