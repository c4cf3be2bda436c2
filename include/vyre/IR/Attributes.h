// What a buffer may declare besides its type and shape. None of it changes a computed value.

#ifndef VYRE_IR_ATTRIBUTES_H
#define VYRE_IR_ATTRIBUTES_H

#include "vyre/IR/Ops.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace vyre {

enum class Locality : uint8_t { Streaming, Temporal, Random };

/// How often a kernel may mention a buffer: once, at most once, at least once, or at will.
enum class Linearity : uint8_t { Linear, Affine, Relevant, Unrestricted };

bool allows(Linearity Use, uint64_t Mentions);
/// "exactly once".
StringRef allowedMentions(Linearity Use);

/// One step of a claim about the number of elements.
struct LengthTest {
  enum Kind : uint8_t {
    AtLeast,
    AtMost,
    Exactly,
    MultipleOf,
    /// Modulus and remainder.
    ModEquals,
    /// Scale, offset, least and most.
    AffineRange,
    And,
    Or,
    Not,
  };

  Kind What;
  std::array<int64_t, 4> Numbers = {};

  unsigned numberCount() const {
    return What >= And ? 0 : What == AffineRange ? 4 : What == ModEquals ? 2 : 1;
  }
  Type numberType() const { return What == AffineRange ? Type::I64 : Type::U32; }
  unsigned operandCount() const { return What < And ? 0 : What == Not ? 1 : 2; }
  bool operator==(const LengthTest &) const = default;
};

/// Tests in prefix order. The empty rule always holds.
using LengthRule = ArrayRef<LengthTest>;

bool holds(LengthRule Rule, uint32_t Length);
/// "and(at_least(4), multiple_of(4))".
std::string toString(LengthRule Rule);

/// Half open.
struct ByteRange {
  uint64_t Begin = 0;
  uint64_t End = 0;

  bool fits(uint64_t Bytes) const { return Begin <= End && End <= Bytes; }
  bool operator==(const ByteRange &) const = default;
};

struct BufferAttributes {
  /// The axis of the grid along which neighbours touch neighbouring elements.
  std::optional<uint8_t> CoalesceAxis;
  /// Bytes: a power of two, or 0 for no preference.
  uint32_t Alignment = 0;
  Locality Reuse = Locality::Temporal;
  Linearity Use = Linearity::Unrestricted;
  LengthRule Length;
  /// The part of a result that is returned.
  std::optional<ByteRange> Range;
  /// Names an element type that we cannot compute with. The declared type only stands in for it.
  StringRef OpaqueElement;
  /// How a VIR0 file declared the buffer, where that is not the usual way. See VirNote.h.
  StringRef VirNote;
  /// For a foreign shader, which works out its own indices: the buffer has the shape of its data.
  bool TakesAnyShape = false;

  bool operator==(const BufferAttributes &) const = default;
};

/// How a length breaks `@length` or `@range`, if it does: "has 3 elements, which breaks ...".
std::optional<std::string> refuteLength(const BufferAttributes &Claimed, uint32_t Length,
                                        Type Element);

/// "@align(64) @linear ": all but the note and the opaque element, whose text needs quoting.
std::string toString(const BufferAttributes &Attributes);

template <>
ArrayRef<StringRef> spellings<Locality>();
template <>
ArrayRef<StringRef> spellings<Linearity>();
template <>
ArrayRef<StringRef> spellings<LengthTest::Kind>();

} // namespace vyre

#endif // VYRE_IR_ATTRIBUTES_H
