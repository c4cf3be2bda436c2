// The values of a run by name: buffers, and single elements for sizes, scalars and variables.

#ifndef VYRE_EXAMPLES_HOST_VALUES_H
#define VYRE_EXAMPLES_HOST_VALUES_H

#include <cstddef>
#include <map>
#include <string>
#include <vector>

using Bytes = std::vector<std::byte>;
__extension__ using Int128 = __int128;

/// A bool, an integer, an f32 or an f64, under its name in the ABI.
struct Number {
  std::string Type;
  /// Only one of the two is used. An integer may be past the range of its type.
  Int128 Whole = 0;
  double Real = 0;

  bool isFloat() const { return Type.starts_with('f'); }
  /// The integer that has the same low bits, and fits the type.
  Number wrapped() const;
};

/// Throws for the types that this host leaves out: f16 and bf16.
size_t bytesOf(const std::string &Type);
std::string toString(const Number &Element);

/// Elements as they lie in a buffer. Vectors are parsed and printed as a flat list of lanes, and
/// only the device computes with them.
struct Data {
  std::string Type;
  Bytes Contents;

  static Data zeros(const std::string &Type, size_t Count);
  static Data of(const Number &Element);
  /// Reads "1,2,3".
  static Data parse(const std::string &Type, const std::string &Text);

  size_t size() const { return Contents.size() / bytesOf(Type); }
  /// As in a kernel, an index out of bounds reads as 0 and stores nothing.
  Number at(Int128 Index) const;
  void set(Int128 Index, const Number &Element);
};

/// Gives "[1, 2, 3]".
std::string toString(const Data &List);

using Values = std::map<std::string, Data>;

/// Throws where the name has no value yet.
const Data &lookUp(const Values &Known, const std::string &Name);

#endif // VYRE_EXAMPLES_HOST_VALUES_H
