#include "ArrayBuilder.h"

#include "Element.h"

#include "llvm/Support/SmallVectorMemoryBuffer.h"

namespace vyre::data {

Error ArrayBuilder::append(StringRef Text) {
  VYRE_TRY(const Value Parsed, parseElement(Text, Element));
  const size_t Offset = Bytes.size();
  Bytes.resize_for_overwrite(Offset + Element.bytes());
  Parsed.store(reinterpret_cast<std::byte *>(&Bytes[Offset]));
  return Error::success();
}

Expected<Array> ArrayBuilder::finish(ArrayRef<uint64_t> Shape) {
  VYRE_CHECK(countElements(Shape).takeError());
  return Array::view(Element, Shape,
                     std::make_unique<llvm::SmallVectorMemoryBuffer>(
                         std::move(Bytes), /*RequiresNullTerminator=*/false));
}

Error NestedListBuilder::locate(Error Result) const {
  if (!Result || Index.empty())
    return Result;
  return withContext(compose("element {}", describeShape(Index)), std::move(Result));
}

void NestedListBuilder::advance() {
  RankIsKnown = true;
  if (!Index.empty())
    ++Index.back();
}

Error NestedListBuilder::openList() {
  if (RankIsKnown && depth() == Shape.size())
    return locate(badInput("found a list where a number belongs; nest all numbers equally deep"));
  if (depth() == Array::MaxRank)
    return badInput("lists are nested too deeply; use at most {} dimensions", Array::MaxRank);
  if (!RankIsKnown)
    Shape.push_back(UnknownExtent);
  Index.push_back(0);
  return Error::success();
}

Error NestedListBuilder::append(StringRef Text) {
  if (depth() != Shape.size())
    return locate(
        badInput("found {} where a list belongs; nest all numbers equally deep", quote(Text)));
  VYRE_CHECK(locate(Elements.append(Text)));
  advance();
  return Error::success();
}

Error NestedListBuilder::closeList() {
  const uint64_t Length = Index.pop_back_val();
  uint64_t &Extent = Shape[depth()];
  if (Extent != UnknownExtent && Extent != Length)
    return locate(badInput("this list has {}, but those before it have {}; make them equally long",
                           countOf(Length, "element"), Extent));
  Extent = Length;
  advance();
  return Error::success();
}

} // namespace vyre::data
