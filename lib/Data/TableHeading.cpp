#include "TableHeading.h"

#include "Element.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <algorithm>

namespace vyre::data {

/// Past ASCII, these bytes start the alphabets and the ideographs in UTF-8, but not the signs and
/// wide digits that a number may hold.
static bool startsLetter(char Byte) {
  const auto Code = static_cast<uint8_t>(Byte);
  return llvm::isAlpha(Byte) || (Code >= 0xC3 && Code <= 0xED && Code != 0xE2);
}

static bool isValue(const TableCell &Cell) {
  std::string Pointed = Cell.Text.str();
  std::ranges::replace(Pointed, ',', '.');
  return isElement(Pointed) || startsWithMissingValue(Cell.Text);
}

static bool isName(const TableCell &Cell) {
  return llvm::any_of(Cell.Text, startsLetter) && !llvm::isDigit(Cell.Text.ltrim("+-.").front()) &&
         !isValue(Cell);
}

static const TableCell &firstFilled(ArrayRef<TableCell> Cells) {
  return *llvm::find_if(Cells, [](const TableCell &Cell) { return !Cell.Text.empty(); });
}

/// Whether a lone name is more likely a slip of the finger: `O.5`, `l0`, `x25`, `ture`.
static bool looksMistyped(StringRef Cell, Type Element) {
  const auto IsNear = [&](StringRef Word) { return Word.edit_distance_insensitive(Cell) <= 2; };
  if (Element.isBool() && (IsNear("true") || IsNear("false")))
    return true;
  const auto IsUnlikeDigit = [](char Each) {
    return startsLetter(Each) && !StringRef("lIOo").contains(Each);
  };
  const auto Letters = llvm::count_if(Cell, IsUnlikeDigit);
  return Letters == 0 || (Letters == 1 && llvm::any_of(Cell, llvm::isDigit));
}

/// The first line with cells that `Accepts`, where each line is split in the way that suits it.
static std::optional<TableLine> findLine(TableLines Lines, StringRef Separators,
                                         function_ref<bool(ArrayRef<TableCell>)> Accepts) {
  SmallVector<TableCell> Cells;
  while (const std::optional<TableLine> Line = Lines.next()) {
    splitCells(Line->Text, chooseSeparator(Line->Text, Separators), Cells);
    if (!Cells.empty() && Accepts(Cells))
      return Line;
  }
  return std::nullopt;
}

static std::optional<TableLine> findFirstRow(TableLines Lines, StringRef Separators) {
  const auto StartsAsRow = [](ArrayRef<TableCell> Cells) { return !isName(firstFilled(Cells)); };
  if (const std::optional<TableLine> Row = findLine(Lines, Separators, StartsAsRow))
    return Row;
  // Rows that start with labels are still rows, and will be refused as such.
  return findLine(Lines, Separators,
                  [](ArrayRef<TableCell> Cells) { return llvm::any_of(Cells, isValue); });
}

/// Excel's first line `sep=;`.
static std::optional<char> takeStatedSeparator(TableLines &Lines) {
  TableLines After = Lines;
  StringRef Line = After.next().value_or(TableLine()).Text.trim('"');
  if (!Line.consume_front("sep=") || Line.size() != 1 || !StringRef(",;\t|").contains(Line))
    return std::nullopt;
  Lines = After;
  return Line.front();
}

/// Checks the line just above the numbers, which may show that they are not what they seem.
static Error checkHeader(const TableLine &Header, const TableLine &Row, const TableBody &Body) {
  SmallVector<TableCell> Names;
  splitCells(Header.Text, Body.Separator, Names);
  if (Names.size() == Body.Columns && Names.front().Text.empty())
    return badInput("line {}: the first column has no name, so it may be an index; save the table "
                    "without it, as with index=False, or name it",
                    Header.Number);
  const llvm::Regex OneNumber("^[-+]?[0-9]+(,[0-9]+([eE][-+]?[0-9]+)?|(,[0-9]{3})+(\\.[0-9]*)?)$");
  if (Body.Separator == ',' && !Header.Text.contains(',') && OneNumber.match(Row.Text.trim()))
    return badInput("line {}: under one name, {} may be one number or several; write decimals with "
                    "a point, or make line {} a comment with '#'",
                    Row.Number, quote(Row.Text), Header.Number);
  // Names may hold blanks, so only quotes or another separator tell how many there are.
  const bool IsCounted = Names.size() > 1 && (Body.Separator != Blanks || Names.front().IsQuoted);
  if (IsCounted && Names.size() != Body.Columns && Header.Number + 1 == Row.Number)
    return badInput("line {}: this row has {}, but line {} has {}; make them equally long, or make "
                    "that line a comment with '#'",
                    Row.Number, countOf(Body.Columns, "cell"), Header.Number,
                    countOf(Names.size(), "name"));
  return Error::success();
}

Expected<TableBody> skipHeading(StringRef Text, Type Element, StringRef Separators) {
  TableBody Body = {TableLines(Text)};
  const std::optional<char> Stated = takeStatedSeparator(Body.Lines);
  if (Stated)
    Separators = StringRef(&*Stated, 1);
  const std::optional<TableLine> Row = findFirstRow(Body.Lines, Separators);
  if (!Row) {
    if (const auto Header = findLine(Body.Lines, Separators, [](auto) { return true; }))
      return badInput("line {}: no numbers follow {}, which reads as a header; add rows, or make "
                      "the line a comment with '#'",
                      Header->Number, quoteName(Header->Text));
    return Body;
  }
  Body.Separator = Stated.value_or(chooseSeparator(Row->Text, Separators));
  SmallVector<TableCell> Cells;
  splitCells(Row->Text, Body.Separator, Cells);
  Body.Columns = Cells.size();

  std::optional<TableLine> Header;
  bool IsBelowTitle = false;
  TableLines Ahead = Body.Lines;
  for (auto Line = Ahead.next(); Line && Line->Number < Row->Number; Line = Ahead.next()) {
    splitCells(Line->Text, Body.Separator, Cells);
    if (Cells.empty()) {
      // A spreadsheet pads the gap below a title with separators. Below a header they are a row.
      if (IsBelowTitle)
        Body.Lines = Ahead;
      continue;
    }
    // A title may hold a number, unless it has the very shape of a row.
    if (Cells.size() == Body.Columns && llvm::any_of(Cells, isValue))
      return Body;
    // Above one column, a second name or a name with a number may be a value that went wrong.
    const bool MayBeValue =
        Body.Columns == 1 && Line->Number + 1 == Row->Number &&
        ((Header && Header->Number + 1 == Line->Number) || llvm::any_of(Cells, isValue));
    if (MayBeValue || (Cells.size() == 1 && looksMistyped(Cells[0].Text, Element)))
      return badInput("line {}: {} may be a header or a mistyped value; correct it, or make the "
                      "line a comment with '#'",
                      Line->Number, quoteName(Line->Text));
    Header = Line;
    IsBelowTitle = Cells.size() < Body.Columns;
    Body.Lines = Ahead;
  }
  if (Header)
    VYRE_CHECK(checkHeader(*Header, *Row, Body));
  return Body;
}

} // namespace vyre::data
