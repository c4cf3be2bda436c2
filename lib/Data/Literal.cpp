// Arrays spelt out on the command line: `2.5`, `1,2,3`, `[[1, 2], [3, 4]]`.

#include "ArrayBuilder.h"
#include "Element.h"
#include "Formats.h"

namespace vyre::data {

/// A bracket, a comma, a word, or the empty string at the end.
static StringRef takeToken(StringRef &Rest) {
  Rest = Rest.ltrim();
  const StringRef Token = Rest.take_front(std::max<size_t>(Rest.find_first_of("[], \t\r\n"), 1));
  Rest = Rest.drop_front(Token.size());
  return Token;
}

static bool isWord(StringRef Token) { return !Token.empty() && !StringRef("[],").contains(Token); }

std::optional<StringRef> firstNonElement(StringRef Source) {
  while (!Source.empty())
    if (const StringRef Token = takeToken(Source); isWord(Token) && !isElement(Token))
      return Token;
  return std::nullopt;
}

static Error unexpected(StringRef Token, StringRef Wanted) {
  return badInput("expected {} but found {}; write a literal like 2.5, 1,2,3 or [[1,2],[3,4]]",
                  Wanted, Token.empty() ? "the end" : quote(Token));
}

static Error parseItem(StringRef &Rest, NestedListBuilder &Builder);

/// Items with commas between them, up to the token `End`.
static Error parseList(StringRef &Rest, NestedListBuilder &Builder, StringRef End) {
  VYRE_CHECK(Builder.openList());
  StringRef Ahead = Rest;
  if (takeToken(Ahead) == End) {
    Rest = Ahead;
    return Builder.closeList();
  }
  StringRef Token = ",";
  for (; Token == ","; Token = takeToken(Rest))
    VYRE_CHECK(parseItem(Rest, Builder));
  if (Token != End)
    return unexpected(Token, End.empty() ? "','" : "',' or ']'");
  return Builder.closeList();
}

static Error parseItem(StringRef &Rest, NestedListBuilder &Builder) {
  const StringRef Token = takeToken(Rest);
  if (Token == "[")
    return parseList(Rest, Builder, "]");
  return isWord(Token) ? Builder.append(Token) : Builder.locate(unexpected(Token, "a number"));
}

Expected<Array> parseLiteral(StringRef Source, Type Element) {
  NestedListBuilder Builder(Element);
  const bool IsBareList = !Source.ltrim().starts_with("[") && Source.contains(',');
  VYRE_CHECK(IsBareList ? parseList(Source, Builder, "") : parseItem(Source, Builder));
  if (const StringRef Token = takeToken(Source); !Token.empty())
    return unexpected(Token, "the end");
  return Builder.finish();
}

} // namespace vyre::data
