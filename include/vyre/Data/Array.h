// An array of scalars on the host, in row-major order and laid out as in a device's buffer.

#ifndef VYRE_DATA_ARRAY_H
#define VYRE_DATA_ARRAY_H

#include "vyre/IR/Value.h"
#include "vyre/Support/Error.h"

#include "llvm/Support/MemoryBuffer.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace vyre {

/// The extent of each dimension, outermost first. A scalar has none.
using ArrayShape = SmallVector<uint64_t, 4>;

/// "[2, 3]", and "[]" for a scalar.
std::string describeShape(ArrayRef<uint64_t> Shape);

/// "[1, 0]": where the element at a row-major position lies.
std::string describeIndex(ArrayRef<uint64_t> Shape, uint64_t Position);

/// The product of the extents. Fails for a shape past the limits of an Array.
Expected<uint64_t> countElements(ArrayRef<uint64_t> Shape);

class Array {
public:
  static constexpr uint64_t MaxElements = UINT32_MAX;
  static constexpr size_t MaxRank = 32;

  /// An array whose bytes are for the caller to fill. Fails where it is too large.
  static Expected<Array> allocate(Type Element, ArrayRef<uint64_t> Shape);

  /// A read-only array over the bytes of `File` from `Offset` to its end, which fit the shape.
  static Array view(Type Element, ArrayRef<uint64_t> Shape,
                    std::unique_ptr<llvm::MemoryBuffer> File, size_t Offset = 0);

  /// A read-only array over the same bytes. It must not outlive this one.
  Array borrow() const;

  Type elementType() const { return Element; }
  ArrayRef<uint64_t> shape() const { return Shape; }
  size_t rank() const { return Shape.size(); }
  /// The number of elements.
  uint64_t size() const { return Bytes.size() / Element.bytes(); }

  ArrayRef<std::byte> bytes() const { return Bytes; }
  /// Only for an array that allocate() made.
  MutableArrayRef<std::byte> mutableBytes();

  /// The element at a row-major position.
  Value at(uint64_t Position) const;

  /// Set for a text table of one row or one column: its shape is {1, k} or {k, 1}, but its author
  /// may as well have meant {k}.
  bool hasLooseShape() const { return LooseShape; }
  void markShapeLoose() { LooseShape = true; }

private:
  Array(Type Element, ArrayRef<uint64_t> Shape, std::unique_ptr<llvm::MemoryBuffer> Storage,
        size_t Offset);

  Type Element;
  ArrayShape Shape;
  std::unique_ptr<llvm::MemoryBuffer> Storage;
  ArrayRef<std::byte> Bytes;
  bool Writable = false;
  bool LooseShape = false;
};

} // namespace vyre

#endif // VYRE_DATA_ARRAY_H
