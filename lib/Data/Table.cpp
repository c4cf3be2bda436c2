// Text tables: a row on each line, with commas, semicolons, tabs or blanks between the cells.

#include "ArrayBuilder.h"
#include "Element.h"
#include "Formats.h"
#include "TableHeading.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace vyre::data {
namespace {

/// How a table has used the point, or the comma, inside its numbers.
struct MarkUse {
  StringRef FirstCell;
  uint64_t FirstLine = 0;
  /// Some number shows that the mark does not group thousands, as `1.5` and `0.125` do.
  bool IsDecimal = false;

  bool isUsed() const { return FirstLine != 0; }
  void note(StringRef Cell, size_t Mark, uint64_t Line);
};

class TableReader {
public:
  TableReader(Type Element, const TableBody &Body) : Builder(Element), Body(Body) {}

  Expected<Array> read();

private:
  Error readCell(const TableCell &Cell, uint64_t Line);
  Error readRow(const TableLine &Line);
  Error checkMarks() const;
  StringRef hintFor(const TableLine &Faulty) const;

  ArrayBuilder Builder;
  TableBody Body;
  SmallVector<TableCell> Cells;
  MarkUse Points;
  MarkUse Commas;
  uint64_t Rows = 0;
  /// The first blank line below a row or a heading, or 0.
  uint64_t Gap = 0;
};

} // namespace

void MarkUse::note(StringRef Cell, size_t Mark, uint64_t Line) {
  if (IsDecimal || Mark == StringRef::npos)
    return;
  if (!isUsed())
    *this = {Cell, Line};
  const StringRef Before = Cell.take_front(Mark).ltrim("+-");
  const StringRef After = Cell.drop_front(Mark + 1);
  IsDecimal = Before.empty() || Before.size() > 3 || Before.starts_with("0") || After.size() != 3 ||
              !llvm::all_of(After, llvm::isDigit);
}

Error TableReader::readCell(const TableCell &Cell, uint64_t Line) {
  if (Cell.Text.empty())
    return badInput("the cell is empty; fill it in, or remove the extra separator");
  const size_t Comma = Cell.Text.find(',');
  Points.note(Cell.Text, Cell.Text.find('.'), Line);
  Commas.note(Cell.Text, Comma, Line);
  if (Comma != StringRef::npos && (Body.Separator != Blanks || Cell.IsQuoted)) {
    std::string Pointed = Cell.Text.str();
    Pointed[Comma] = '.';
    if (isElement(Pointed))
      return Builder.append(Pointed);
  }
  Error Result = Builder.append(Cell.Text);
  if (!Result || Cell.Text.find_first_of(";, \t") == StringRef::npos)
    return Result;
  llvm::consumeError(std::move(Result));
  return badInput("{} is not one number; write decimals with a point, group no thousands, and "
                  "separate all cells alike",
                  quote(Cell.Text));
}

StringRef TableReader::hintFor(const TableLine &Faulty) const {
  if (Rows == 0 && !Body.HasHeading)
    return " (if the line is no row, start it with '# ', or put 'header:' before the file's name)";
  if (Rows == 0)
    return " (a line above was taken as the header; if this is no row either, start it with '# ')";
  return Faulty.Text.contains('#') ? " (a comment starts with '# ')" : "";
}

Error TableReader::readRow(const TableLine &Line) {
  splitCells(Line.Text, Body.Separator, Cells);
  if (Cells.empty())
    return badInput("line {}: every cell of this row is empty; fill them in, or remove the line{}",
                    Line.Number, Rows == 0 ? " (and start a title with '# ')" : "");
  for (size_t Column = 0; Column < Cells.size(); ++Column) {
    if (Error Failed = readCell(Cells[Column], Line.Number))
      return badInput("line {}, column {}: {}{}", Line.Number, Column + 1,
                      takeFailure(std::move(Failed)).Message, hintFor(Line));
  }
  if (Cells.size() != Body.Columns)
    return badInput("line {}: this row has {}, but those above have {}; make them equally long",
                    Line.Number, countOf(Cells.size(), "cell"), Body.Columns);
  if (Gap != 0 && Body.Columns == 1)
    return badInput("line {}: in a table of one column, a blank line is a missing value; fill it "
                    "in, or remove the line",
                    Gap);
  ++Rows;
  return Error::success();
}

/// Semicolons go with decimal commas, and other separators with points. The other mark needs a
/// number that proves it decimal.
Error TableReader::checkMarks() const {
  if (Points.isUsed() && Commas.isUsed())
    return badInput("line {} has {} and line {} has {}; write all decimals alike, and group no "
                    "thousands",
                    Points.FirstLine, quote(Points.FirstCell), Commas.FirstLine,
                    quote(Commas.FirstCell));
  const bool ExpectsCommas = Body.Separator == ';';
  const MarkUse &Other = ExpectsCommas ? Points : Commas;
  if (Other.isUsed() && !Other.IsDecimal)
    return badInput("line {}: {} may have decimals or thousands; write decimals with a {}, and "
                    "group no thousands",
                    Other.FirstLine, quote(Other.FirstCell), ExpectsCommas ? "comma" : "point");
  return Error::success();
}

Expected<Array> TableReader::read() {
  while (const std::optional<TableLine> Line = Body.Lines.next()) {
    if (!isBlankLine(Line->Text, Body.Separator, Body.Columns))
      VYRE_CHECK(readRow(*Line));
    else if ((Rows != 0 || Body.HasHeading) && Gap == 0)
      Gap = Line->Number;
  }
  VYRE_CHECK(checkMarks());
  if (Rows == 0)
    return Builder.finish(uint64_t{0});
  VYRE_TRY(Array Table, Builder.finish({Rows, Body.Columns}));
  if (Rows == 1 || Body.Columns == 1)
    Table.allow(ShapeLeeway::Flat);
  return Table;
}

Expected<Array> readTable(StringRef Text, Type Element, StringRef Separators, Heading Stated) {
  VYRE_TRY(const TableBody Body, skipHeading(Text, Element, Separators, Stated));
  return TableReader(Element, Body).read();
}

/// Whether the first row is 0, 1, 2 and so on, above numbers with decimals.
static bool passesForNumberedHeader(const Array &Data, uint64_t Columns) {
  if (!Data.elementType().isFloat() || Data.size() <= Columns)
    return false;
  const auto Counts = [&](uint64_t At) { return toString(Data.at(At)) == llvm::utostr(At); };
  const auto IsWhole = [&](uint64_t At) { return isWrittenWhole({toString(Data.at(At))}); };
  return llvm::all_of(llvm::seq(Columns), Counts) &&
         !llvm::all_of(llvm::seq(Columns, Data.size()), IsWhole);
}

void writeTable(raw_ostream &OS, const Array &Data, char Separator) {
  const uint64_t Columns = Data.rank() < 2 ? 1 : Data.shape().back();
  const bool AddsDecimals = passesForNumberedHeader(Data, Columns);
  for (uint64_t Position = 0; Position < Data.size(); ++Position)
    OS << toString(Data.at(Position)) << (AddsDecimals && Position < Columns ? ".0" : "")
       << ((Position + 1) % Columns == 0 ? '\n' : Separator);
}

} // namespace vyre::data
