// Collects the elements of an array whose shape is known only once its text has been read.

#ifndef VYRE_LIB_DATA_ARRAYBUILDER_H
#define VYRE_LIB_DATA_ARRAYBUILDER_H

#include "vyre/Data/Array.h"

namespace vyre::data {

class ArrayBuilder {
public:
  explicit ArrayBuilder(Type Element) : Element(Element) {}

  Error append(StringRef Text);
  Expected<Array> finish(ArrayRef<uint64_t> Shape);

private:
  Type Element;
  SmallVector<char, 0> Bytes;
};

/// Takes the shape from nested lists, which must be regular. Its failures name the element.
class NestedListBuilder {
public:
  explicit NestedListBuilder(Type Element) : Elements(Element) {}

  Error openList();
  Error append(StringRef Text);
  Error closeList();
  Expected<Array> finish() { return Elements.finish(Shape); }

  /// Puts the index of the current element before the message of a failure.
  Error locate(Error Result) const;

private:
  static constexpr uint64_t UnknownExtent = UINT64_MAX;

  size_t depth() const { return Index.size(); }
  void advance();

  ArrayBuilder Elements;
  /// The position in each open list.
  ArrayShape Index;
  ArrayShape Shape;
  /// The first element, or the first empty list, shows how deep all elements lie.
  bool RankIsKnown = false;
};

} // namespace vyre::data

#endif // VYRE_LIB_DATA_ARRAYBUILDER_H
