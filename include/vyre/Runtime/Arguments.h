// Turns `--in NAME=SOURCE` into a value for every scalar and size and a shape for every buffer.

#ifndef VYRE_RUNTIME_ARGUMENTS_H
#define VYRE_RUNTIME_ARGUMENTS_H

#include "vyre/Data/Array.h"
#include "vyre/Plan/Abi.h"
#include "vyre/Runtime/HostValues.h"

#include <map>
#include <string>

namespace vyre {

struct NamedSource {
  std::string Name;
  /// A literal, a generator or a file.
  std::string Source;
};

struct Arguments {
  /// Every scalar, size and buffer length.
  HostValues Values;
  /// Of every buffer. The lanes of a vector are no part of it.
  std::map<const Buffer *, ArrayShape> Shapes;
  /// Of the buffers and the vectors that the caller supplies.
  std::map<const Decl *, Array> Data;
};

/// Reads the sources, infers the sizes that they leave out, and checks every shape.
Expected<Arguments> readArguments(const Abi &Interface, ArrayRef<NamedSource> Inputs);

/// Likewise, with the caller's own way to get the elements of an input.
using InputReader = function_ref<Expected<Array>(const Decl *Named, StringRef Source)>;
Expected<Arguments> readArguments(const Abi &Interface, ArrayRef<NamedSource> Inputs,
                                  InputReader Read);

} // namespace vyre

#endif // VYRE_RUNTIME_ARGUMENTS_H
