#include "vyre/Support/Json.h"

#include "vyre/Support/Printable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace vyre {

static std::string shortestDecimal(double Number) {
  if (std::isnan(Number))
    return "nan";
  std::array<char, 32> Digits{};
  return {Digits.data(), std::to_chars(Digits.begin(), Digits.end(), Number).ptr};
}

Json::Json(double Number) : Json(number(shortestDecimal(Number))) {}

Json Json::number(std::string Text) {
  const bool IsFinite = llvm::isDigit(Text.back());
  return {IsFinite ? Kind::Number : Kind::String, std::move(Text)};
}

Json &Json::add(StringRef Key, Json Member) & {
  Keys.emplace_back(Key);
  Items.push_back(std::move(Member));
  return *this;
}

const Json *Json::find(StringRef Key) const {
  const auto Found = llvm::find(Keys, Key);
  return Found == Keys.end() ? nullptr : &Items[Found - Keys.begin()];
}

static std::string quote(StringRef Text) {
  constexpr StringRef Special = "\"\\\b\f\n\r\t";
  constexpr StringRef Escapes = "\"\\bfnrt";
  std::string Quoted = "\"";
  const std::string Valid = llvm::json::isUTF8(Text) ? Text.str() : llvm::json::fixUTF8(Text);
  for (StringRef Rest = Valid; !Rest.empty();) {
    const auto *Next = Rest.bytes_begin();
    llvm::UTF32 Code = 0;
    llvm::convertUTF8Sequence(&Next, Rest.bytes_end(), &Code, llvm::strictConversion);
    const StringRef Character = Rest.take_front(Next - Rest.bytes_begin());
    Rest = Rest.drop_front(Character.size());
    if (const size_t Index = Special.find(Character[0]); Index != StringRef::npos)
      Quoted += {'\\', Escapes[Index]};
    else if (isControl(Code))
      llvm::raw_string_ostream(Quoted) << "\\u" << llvm::format_hex_no_prefix(Code, 4);
    else
      Quoted += Character;
  }
  return Quoted + '"';
}

static bool isContainer(const Json &Value) { return Value.kind() >= Json::Kind::Array; }

static std::string spellScalar(const Json &Value) {
  return Value.kind() == Json::Kind::String ? quote(Value.text()) : Value.text().str();
}

/// What stands before an item of a container: its key, if it has one.
static std::string labelOf(const Json &Container, size_t Index, StringRef Colon = ": ") {
  return Container.keys().empty() ? "" : quote(Container.keys()[Index]) + Colon.str();
}

static StringRef bracketsOf(const Json &Container) {
  return Container.kind() == Json::Kind::Array ? "[]" : "{}";
}

static void printLine(raw_ostream &OS, const Json &Value, bool IsSpaced) {
  if (!isContainer(Value)) {
    OS << spellScalar(Value);
    return;
  }
  OS << bracketsOf(Value).front();
  llvm::ListSeparator Comma(IsSpaced ? ", " : ",");
  for (const auto [Index, Item] : llvm::enumerate(Value.items())) {
    OS << Comma << labelOf(Value, Index, IsSpaced ? ": " : ":");
    printLine(OS, Item, IsSpaced);
  }
  OS << bracketsOf(Value).back();
}

/// The room that is left after a value on one line. It looks no further once that is negative.
static ptrdiff_t roomAfter(const Json &Value, ptrdiff_t Room) {
  if (!isContainer(Value))
    return Room - std::ssize(spellScalar(Value));
  Room -= 2;
  for (size_t Index = 0; Index < Value.items().size() && Room >= 0; ++Index) {
    const ptrdiff_t Comma = Index > 0 ? 2 : 0;
    Room = roomAfter(Value.items()[Index], Room - Comma - std::ssize(labelOf(Value, Index)));
  }
  return Room;
}

/// `Taken` counts the other characters on the value's first line, after the indentation.
static void printReadable(raw_ostream &OS, const Json &Value, unsigned Indent, ptrdiff_t Taken) {
  constexpr ptrdiff_t Columns = 100;
  // Indenting without end would make the output quadratic in the depth.
  constexpr unsigned MaxIndent = 60;
  if (Value.items().empty() || roomAfter(Value, Columns - Indent - Taken) >= 0) {
    printLine(OS, Value, /*IsSpaced=*/true);
    return;
  }
  const unsigned Inner = std::min(Indent + 2, MaxIndent);
  OS << bracketsOf(Value).front() << '\n';
  for (const auto [Index, Item] : llvm::enumerate(Value.items())) {
    const std::string Label = labelOf(Value, Index);
    const StringRef Comma = Index + 1 < Value.items().size() ? "," : "";
    OS.indent(Inner) << Label;
    printReadable(OS, Item, Inner, std::ssize(Label) + std::ssize(Comma));
    OS << Comma << '\n';
  }
  OS.indent(Indent) << bracketsOf(Value).back();
}

void Json::print(raw_ostream &OS, JsonStyle Style) const {
  if (Style == JsonStyle::Readable)
    printReadable(OS, *this, 0, 0);
  else
    printLine(OS, *this, Style == JsonStyle::Line);
}

} // namespace vyre
