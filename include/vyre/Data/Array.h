// An array of scalars on the host, in row-major order and laid out as in a device's buffer.

#ifndef VYRE_DATA_ARRAY_H
#define VYRE_DATA_ARRAY_H

#include "vyre/IR/Value.h"
#include "vyre/Support/Error.h"

#include "llvm/Support/MemoryBuffer.h"

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <functional>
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

/// Another shape that the author of a file may as well have meant.
enum class ShapeLeeway : uint8_t {
  None,
  /// {k}, for a text table of one row or one column.
  Flat,
  /// {h, w, 1}, for a grey image.
  OneChannel,
};

class Array {
public:
  static constexpr uint64_t MaxElements = UINT32_MAX;
  static constexpr size_t MaxRank = 32;

  /// An array whose bytes are for the caller to fill. Fails where it is too large.
  static Expected<Array> allocate(Type Element, ArrayRef<uint64_t> Shape);

  /// A read-only array over the bytes of `File` from `Offset` to its end, which fit the shape.
  static Array view(Type Element, ArrayRef<uint64_t> Shape,
                    std::unique_ptr<llvm::MemoryBuffer> File, size_t Offset = 0);

  /// Fills in the whole elements that start at a byte offset.
  using Producer = std::function<Error(uint64_t Offset, MutableArrayRef<std::byte> Piece)>;
  using Consumer = function_ref<Error(uint64_t Offset, ArrayRef<std::byte> Piece)>;

  /// An array that holds no bytes, and gets them when forEachPiece() or load() asks. Up to
  /// `Threads` calls of `Produce` run at once. The shape has passed countElements().
  static Array deferred(Type Element, ArrayRef<uint64_t> Shape, Producer Produce, unsigned Threads);
  bool isDeferred() const { return Produce != nullptr; }
  /// Hands over all the bytes of any array, in order.
  Error forEachPiece(Consumer Consume) const;
  /// The same elements in memory. For an array that is there already, it is borrow().
  Expected<Array> load() const;

  /// A read-only array over the same bytes. It must not outlive this one.
  Array borrow() const;

  Type elementType() const { return Element; }
  ArrayRef<uint64_t> shape() const { return Shape; }
  size_t rank() const { return Shape.size(); }
  /// The number of elements.
  uint64_t size() const { return Size; }

  /// Neither this nor at() is for a deferred array.
  ArrayRef<std::byte> bytes() const {
    assert(!isDeferred() && "load it first");
    return Bytes;
  }
  bool isView() const { return !Writable && !isDeferred(); }
  /// Only for an array that allocate() made.
  MutableArrayRef<std::byte> mutableBytes();

  /// The element at a row-major position.
  Value at(uint64_t Position) const;

  ShapeLeeway leeway() const { return Leeway; }
  void allow(ShapeLeeway Other) { Leeway = Other; }
  /// The shape, with its one channel spelt out if that gives it the rank that is wanted.
  ArrayShape shapeForRank(size_t Wanted) const;

private:
  Array(Type Element, ArrayRef<uint64_t> Shape, std::unique_ptr<llvm::MemoryBuffer> Storage,
        size_t Offset);

  Type Element;
  ArrayShape Shape;
  std::unique_ptr<llvm::MemoryBuffer> Storage;
  ArrayRef<std::byte> Bytes;
  uint64_t Size = 0;
  Producer Produce;
  unsigned Threads = 0;
  bool Writable = false;
  ShapeLeeway Leeway = ShapeLeeway::None;
};

} // namespace vyre

#endif // VYRE_DATA_ARRAY_H
