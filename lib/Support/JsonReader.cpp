#include "vyre/Support/JsonReader.h"

#include "llvm/ADT/STLExtras.h"

#include <array>

namespace vyre {

static StringRef describe(Json::Kind Kind) {
  static constexpr std::array<StringRef, 6> Names = {"null",     "true or false", "a number",
                                                     "a string", "an array",      "an object"};
  return Names[static_cast<size_t>(Kind)];
}

void JsonNode::mismatch(StringRef Wanted) const {
  if (*this)
    error("expected {}, found {}", Wanted,
          Value->kind() < Json::Kind::String ? Value->text() : describe(Value->kind()));
}

bool JsonNode::expect(Json::Kind Wanted) const {
  if (is(Wanted))
    return true;
  mismatch(describe(Wanted));
  return false;
}

Int128 JsonNode::asInteger(Int128 Least, Int128 Most) const {
  StringRef Digits = is(Json::Kind::Number) ? Value->text() : "";
  const int Sign = Digits.consume_front("-") ? -1 : 1;
  uint64_t Magnitude = 0;
  const bool IsInteger = !Digits.getAsInteger(10, Magnitude);
  const Int128 Number = Sign * Int128(Magnitude);
  if (IsInteger && Number >= Least && Number <= Most)
    return Number;
  mismatch(compose("an integer from {} to {}", Least, Most));
  return Least;
}

/// The fix for a wrong name: the likely one or, if there are few enough to list, all of them.
static std::string adviseOn(StringRef Name, ArrayRef<StringRef> Names) {
  constexpr size_t LongestList = 20;
  return suggest(Name, Names,
                 Names.size() <= LongestList ? "use " + quotedList(Names)
                                             : "the format's schema lists them all");
}

std::optional<size_t> JsonNode::asOneOf(ArrayRef<StringRef> Names, StringRef What) const {
  if (!expect(Json::Kind::String))
    return std::nullopt;
  if (const auto *Found = llvm::find(Names, Value->text()); Found != Names.end())
    return Found - Names.begin();
  error("unknown {} '{}'; {}", What, Value->text(), adviseOn(Value->text(), Names));
  return std::nullopt;
}

std::vector<JsonNode> JsonNode::elements(size_t Least, size_t Most) const {
  std::vector<JsonNode> Elements;
  if (!expect(Json::Kind::Array))
    return Elements;
  const size_t Count = Value->items().size();
  if (Count < Least || Count > Most) {
    const StringRef Bound = Least == Most ? "" : Count < Least ? "at least " : "at most ";
    error("expected {}{}, found {}", Bound, countOf(Count < Least ? Least : Most, "element"),
          Count);
    return Elements;
  }
  for (const auto [Index, Item] : llvm::enumerate(Value->items()))
    Elements.emplace_back(&Item, Diags->sources().element(Loc, Index), *Diags);
  return Elements;
}

JsonObject::JsonObject(JsonNode Source) : Self(Source) {
  if (!Self.expect(Json::Kind::Object))
    abandon();
}

JsonObject::~JsonObject() {
  for (const StringRef Key : unreadKeys())
    Self.error("unknown key '{}'; {}", Key, suggest(Key, Known, "remove it"));
}

SmallVector<StringRef> JsonObject::unreadKeys() const {
  SmallVector<StringRef> Unread;
  if (Self)
    for (const StringRef Key : Self.Value->keys())
      if (!llvm::is_contained(Known, Key))
        Unread.push_back(Key);
  return Unread;
}

JsonNode JsonObject::optional(StringRef Key) {
  Known.push_back(Key);
  const Json *Member = Self ? Self.Value->find(Key) : nullptr;
  return {Member, Member ? Self.Diags->sources().member(Self.Loc, Key) : Self.Loc, *Self.Diags};
}

JsonNode JsonObject::operator[](StringRef Key) {
  const JsonNode Member = optional(Key);
  if (Member)
    return Member;
  const StringRef Misspelt = closestName(Key, unreadKeys());
  if (Misspelt.empty()) {
    Self.error("the key '{}' is missing; add it", Key);
  } else {
    Self.error("unknown key '{}'; did you mean '{}'?", Misspelt, Key);
    Known.push_back(Misspelt);
  }
  return Member;
}

std::optional<size_t> JsonObject::tag(ArrayRef<StringRef> Keys, StringRef What) {
  if (!Self)
    return std::nullopt;
  for (const auto [Index, Key] : llvm::enumerate(Keys))
    if (Self.Value->find(Key))
      return Index;
  const ArrayRef<std::string> Present = Self.Value->keys();
  Self.error("no key says which kind of {} this is; {}", What,
             adviseOn(Present.empty() ? StringRef() : Present.front(), Keys));
  abandon();
  return std::nullopt;
}

static bool checkHeader(const JsonFormat &Format, JsonObject &Root) {
  const JsonNode Name = Root.optional("format");
  if (!Name.is(Json::Kind::String)) {
    Root.node().error(R"(this is not a {} file; one starts with "format": "{}")", Format.Name,
                      Format.Name);
    return false;
  }
  if (Name.asString() != Format.Name) {
    Name.error("expected a {} file, found '{}'", Format.Name, Name.asString());
    return false;
  }
  const JsonNode Version = Root["version"];
  const auto Number = Version.asUnsigned<uint32_t>(1);
  if (Number > Format.Version)
    Version.error("this file has version {}, and this vyre reads {} up to version {}; upgrade vyre",
                  Number, Format.Name, Format.Version);
  return Number <= Format.Version;
}

void JsonFormat::read(StringRef Text, StringRef FileName, Diagnostics &Diags, Reader Read) const {
  const std::optional<Json> Parsed = Json::parse(Text, FileName, Diags);
  if (!Parsed)
    return;
  JsonObject Root(JsonNode(&*Parsed, Diags.sources().root(FileName), Diags));
  if (checkHeader(*this, Root))
    Read(Root);
  else
    Root.abandon();
}

Error JsonFormat::read(StringRef Text, Reader Read) const {
  Diagnostics Diags;
  read(Text, "", Diags, Read);
  return takeFirstError(Diags);
}

Error takeFirstError(Diagnostics &Diags) {
  for (const Diagnostic &Reported : Diags.take()) {
    if (Reported.Level != Severity::Error)
      continue;
    const Place Where = Diags.sources().resolve(Reported.Loc);
    if (Where.Line != 0)
      return badInput("line {}, column {}: {}", Where.Line, Where.Column, Reported.Message);
    return badInput("{}{}", Where.Path.empty() ? "" : Where.Path + ": ", Reported.Message);
  }
  return Error::success();
}

} // namespace vyre
