// What a name can stand for in text. The IR knows only scalars and vectors, so the reader splits
// each struct and tuple into its leaves, as scalar replacement of aggregates does.

#ifndef VYRE_LIB_FORMAT_TEXT_MEANING_H
#define VYRE_LIB_FORMAT_TEXT_MEANING_H

#include "Terms.h"

#include <string>
#include <variant>

namespace vyre::text {

struct Record;

/// A type of the IR, a struct or a tuple.
class SourceType {
public:
  // NOLINTBEGIN(google-explicit-constructor)
  SourceType(Type Plain = Type::Invalid) : Plain(Plain) {}
  SourceType(Type::Kind Plain) : Plain(Plain) {}
  SourceType(const Record *Compound) : Compound(Compound) {}
  // NOLINTEND(google-explicit-constructor)

  /// Invalid for a struct or a tuple.
  Type plain() const { return Plain; }
  const Record *record() const { return Compound; }
  bool isValid() const { return Compound || Plain != Type::Invalid; }
  size_t leafCount() const;

  bool operator==(const SourceType &) const = default;
  friend std::string toString(SourceType T) { return T.name(); }

private:
  std::string name() const;

  Type Plain;
  const Record *Compound = nullptr;
};

/// The first alternative is a definition that failed.
using Meaning =
    std::variant<std::monostate, const Decl *, Term, SourceType, const Function *, const Routine *>;

struct Field {
  StringRef Name;
  SourceType Ty;
};

/// A scalar or a vector inside a record.
struct Leaf {
  /// The fields that lead to it, as in ".a.b".
  StringRef Path;
  Type Ty;
};

/// A struct or a tuple. There is one object for each type.
struct Record {
  StringRef Name;
  /// Of the name in the definition. A tuple has none.
  Location Defined;
  /// Those that made it from a generic struct.
  ArrayRef<Meaning> Arguments;
  ArrayRef<Field> Fields;
  ArrayRef<Leaf> Leaves;

  bool isTuple() const { return !Defined.isKnown(); }
  const Field *find(StringRef FieldName) const;
  size_t firstLeafOf(const Field &Member) const;
};

/// A value of a record, or a buffer of records, whose leaves then name buffers.
struct Aggregate {
  const Record *Ty;
  /// Runs once, before any leaf is evaluated. It holds all effects, so a leaf may be dropped.
  Block Prelude;
  ArrayRef<Term> Leaves;
};

/// The type that a term has, or takes where nothing gives it one.
SourceType typeOf(const Term &T);
/// A plain term is its own only leaf.
ArrayRef<Term> leavesOf(const Term &T);
inline Block preludeOf(const Term &T) { return T.Parts ? T.Parts->Prelude : Block(); }
/// The buffer that a term names, or that of its first leaf.
const Buffer *firstBufferOf(const Term &T);
/// The variables or buffers that were declared for one name.
SmallVector<const Decl *, 1> declsOf(const Meaning &Is);

/// The header of a routine as it was written.
struct Header {
  /// Those that take an argument.
  SmallVector<Field, 4> Params;
  SourceType Result = Type::Void;
};

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_MEANING_H
