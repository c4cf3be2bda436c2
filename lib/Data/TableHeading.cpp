// A line above the numbers is skipped only where it cannot be a row that went wrong:
//
//   a title    starts with a name, and has another number of cells than the rows;
//   a header   has a name and no value. The rows start right below it.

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

/// A number, a bool, or one of the words that languages write for no value.
static bool isValue(const TableCell &Cell) {
  std::string Pointed = Cell.Text.lower();
  std::ranges::replace(Pointed, ',', '.');
  return isElement(Pointed) || llvm::is_contained({"na", "null", "none"}, Pointed);
}

/// Whether the first word is one as in `time (s)` or `Sepal.Length`. The marks of a missing or
/// failed value, such as `#NV`, `Err:502` and `n/a`, have other punctuation.
static bool isName(const TableCell &Cell) {
  StringRef Word = Cell.Text.take_front(Cell.Text.find_first_of(" \t([,;"));
  if (Word.empty() || isValue({Word}) || !(startsLetter(Word.front()) || Word.front() == '_'))
    return false;
  Word.consume_back(":");
  const auto IsOfWord = [](char Each) {
    return llvm::isAlnum(Each) || !llvm::isASCII(Each) || StringRef("_-.").contains(Each);
  };
  return llvm::all_of(Word, IsOfWord) && Word.find('.') != 1;
}

/// Whether a lone name is more likely a slip of the finger: `l0`, `x25`, `ture`.
static bool looksMistyped(StringRef Cell, Type Element) {
  const auto IsNear = [&](StringRef Word) { return Word.edit_distance_insensitive(Cell) <= 2; };
  if (Element.isBool() && (IsNear("true") || IsNear("false")))
    return true;
  return llvm::count_if(Cell, startsLetter) == 1 && llvm::any_of(Cell, llvm::isDigit);
}

static bool isHeader(ArrayRef<TableCell> Cells, Type Element) {
  if (llvm::none_of(Cells, isName) || llvm::any_of(Cells, isValue))
    return false;
  if (Cells.size() == 1)
    return !looksMistyped(Cells[0].Text, Element);
  return llvm::any_of(Cells, [&](const TableCell &Cell) { return Cell.Text != Cells[0].Text; });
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

static std::optional<TableLine> findFilledLine(TableLines Lines, StringRef Separators) {
  return findLine(Lines, Separators, [](ArrayRef<TableCell>) { return true; });
}

/// The row that shows the separator and the number of columns.
static std::optional<TableLine> findFirstRow(TableLines Lines, StringRef Separators) {
  const auto StartsAsRow = [](ArrayRef<TableCell> Cells) {
    const TableCell &First = *llvm::find_if(Cells, [](auto Cell) { return !Cell.Text.empty(); });
    return isValue(First) || llvm::none_of(First.Text, startsLetter);
  };
  if (const std::optional<TableLine> Row = findLine(Lines, Separators, StartsAsRow))
    return Row;
  // Rows that start with labels are still rows, and will be refused as such.
  return findLine(Lines, Separators,
                  [](ArrayRef<TableCell> Cells) { return llvm::any_of(Cells, isValue); });
}

/// Checks the last line that was skipped, which may show that the numbers are not what they seem.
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
                    "a point, or make line {} a comment with '# '",
                    Row.Number, quote(Row.Text), Header.Number);
  // Names may hold blanks, so only quotes or another separator tell how many there are.
  const bool IsCounted = Names.size() > 1 && (Body.Separator != Blanks || Names.front().IsQuoted);
  if (IsCounted && Names.size() != Body.Columns && Header.Number + 1 == Row.Number)
    return badInput("line {}: this row has {}, but line {} has {}; make them equally long, or make "
                    "that line a comment with '# '",
                    Row.Number, countOf(Body.Columns, "cell"), Header.Number,
                    countOf(Names.size(), "name"));
  return Error::success();
}

/// Moves the body past the titles and the header above `Row`, and returns the last of them.
static std::optional<TableLine> skipNamedLines(TableBody &Body, const TableLine &Row,
                                               Type Element) {
  std::optional<TableLine> Skipped;
  bool IsBelowHeader = false;
  SmallVector<TableCell> Cells;
  TableLines Ahead = Body.Lines;
  for (auto Line = Ahead.next(); Line && Line->Number < Row.Number; Line = Ahead.next()) {
    if (isBlankLine(Line->Text, Body.Separator, Body.Columns)) {
      // Among several columns a blank line is no row, so another header may follow it.
      IsBelowHeader &= Body.Columns == 1;
      continue;
    }
    splitCells(Line->Text, Body.Separator, Cells);
    // A spreadsheet pads the gap below a title with separators.
    if (Cells.empty() && Skipped && !IsBelowHeader) {
      Body.Lines = Ahead;
      continue;
    }
    const bool IsAsWide = Cells.size() == Body.Columns || Body.Columns == 1;
    if (IsBelowHeader || Cells.empty() || !(IsAsWide ? isHeader(Cells, Element) : isName(Cells[0])))
      break;
    Skipped = Line;
    IsBelowHeader = IsAsWide;
    Body.Lines = Ahead;
  }
  return Skipped;
}

/// pandas names columns 0, 1, 2, and writes every float with decimals.
static Error checkNotNumberedHeader(const TableLine &Row, TableBody Body) {
  SmallVector<TableCell> Cells;
  splitCells(Row.Text, Body.Separator, Cells);
  for (const auto [Column, Cell] : llvm::enumerate(Cells))
    if (Cell.Text != llvm::utostr(Column))
      return Error::success();
  bool HasWhole = false;
  bool HasOther = false;
  while (const std::optional<TableLine> Line = Body.Lines.next()) {
    splitCells(Line->Number > Row.Number ? Line->Text : "", Body.Separator, Cells);
    for (const TableCell &Cell : Cells)
      (isWrittenWhole(Cell) ? HasWhole : HasOther) = true;
  }
  if (!HasOther || (Body.Columns == 1 && HasWhole))
    return Error::success();
  return badInput("line {}: {} may be a row, or the header that pandas writes; put 'header:' "
                  "before the file's name to skip it, or 'noheader:' to read it",
                  Row.Number, quote(Row.Text));
}

Expected<TableBody> skipHeading(StringRef Text, Type Element, StringRef Separators,
                                Heading Stated) {
  TableBody Body = {TableLines(Text)};
  const std::optional<char> Separator = takeStatedSeparator(Body.Lines);
  if (Separator)
    Separators = StringRef(&*Separator, 1);
  std::optional<TableLine> Header;
  const std::optional<TableLine> First = findFilledLine(Body.Lines, Separators);
  while (First && Stated == Heading::Header && (!Header || Header->Number < First->Number))
    Header = Body.Lines.next();

  const std::optional<TableLine> Row =
      (Stated == Heading::Unstated ? findFirstRow : findFilledLine)(Body.Lines, Separators);
  if (!Row && First && Stated == Heading::Unstated)
    return badInput("line {}: no numbers follow {}, which reads as a header; add rows, or make the "
                    "line a comment with '# '",
                    First->Number, quoteName(First->Text));
  if (!Row)
    return Body;
  Body.Separator = Separator.value_or(chooseSeparator(Row->Text, Separators));
  // A row with one value may have its only tabs at the ends, where they look like padding.
  if (Body.Separator == Blanks && First && Row->Text.contains('\t') &&
      chooseSeparator(First->Text, Separators) == '\t')
    Body.Separator = '\t';
  SmallVector<TableCell> Cells;
  splitCells(Row->Text, Body.Separator, Cells);
  Body.Columns = Cells.size();

  if (Stated == Heading::Unstated)
    Header = skipNamedLines(Body, *Row, Element);
  Body.HasHeading = Header.has_value();
  if (Header)
    VYRE_CHECK(checkHeader(*Header, *Row, Body));
  else if (Stated == Heading::Unstated)
    VYRE_CHECK(checkNotNumberedHeader(*Row, Body));
  return Body;
}

} // namespace vyre::data
