// Text tables: a row on each line, with commas, semicolons, tabs or blanks between the cells.

#include "Formats.h"
#include "TableHeading.h"
#include "TableNumbers.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace vyre::data {
namespace {

class TableReader {
public:
  TableReader(Type Element, const TableBody &Body) : Numbers(Element, Body.Separator), Body(Body) {}

  Expected<Array> read();

private:
  Error readRow(const TableLine &Line);
  StringRef hintFor(const TableLine &Faulty) const;

  TableNumbers Numbers;
  TableBody Body;
  SmallVector<TableCell> Cells;
  uint64_t Rows = 0;
  /// The first blank line below a row or a heading, or 0.
  uint64_t Gap = 0;
};

} // namespace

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
    if (Error Failed = Numbers.append(Cells[Column], Line.Number))
      return badInput("line {}, column {}: {}{}", Line.Number, Column + 1,
                      takeFailure(std::move(Failed)).Message, hintFor(Line));
  }
  if (Cells.size() != Body.Columns)
    return badInput("line {}: this row has {}, but those above have {}; make them equally long",
                    Line.Number, countOf(Cells.size(), "cell"), Body.Columns);
  if (Gap != 0 && Body.Columns == 1)
    return blankLineInColumn(Gap);
  ++Rows;
  return Error::success();
}

Expected<Array> TableReader::read() {
  while (const std::optional<TableLine> Line = Body.Lines.next()) {
    if (!isBlankLine(Line->Text, Body.Separator, Body.Columns))
      VYRE_CHECK(readRow(*Line));
    else if ((Rows != 0 || Body.HasHeading) && Gap == 0)
      Gap = Line->Number;
  }
  if (Rows == 0)
    return Numbers.finish(uint64_t{0});
  VYRE_TRY(Array Table, Numbers.finish({Rows, Body.Columns}));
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
