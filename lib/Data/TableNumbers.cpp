#include "TableNumbers.h"

#include "Element.h"

#include "llvm/ADT/StringExtras.h"

#include <string>

namespace vyre::data {

void TableNumbers::MarkUse::note(StringRef Cell, size_t Mark, uint64_t Line) {
  if (IsDecimal || Mark == StringRef::npos)
    return;
  if (!isUsed())
    *this = {Cell, Line};
  const StringRef Before = Cell.take_front(Mark).ltrim("+-");
  const StringRef After = Cell.drop_front(Mark + 1);
  IsDecimal = Before.empty() || Before.size() > 3 || Before.starts_with("0") || After.size() != 3 ||
              !llvm::all_of(After, llvm::isDigit);
}

Error TableNumbers::append(const TableCell &Cell, uint64_t Line) {
  if (Cell.Text.empty())
    return badInput("the cell is empty; fill it in, or remove the extra separator");
  const size_t Comma = Cell.Text.find(',');
  Points.note(Cell.Text, Cell.Text.find('.'), Line);
  Commas.note(Cell.Text, Comma, Line);
  if (Comma != StringRef::npos && (Separator != Blanks || Cell.IsQuoted)) {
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

/// Semicolons go with decimal commas, and other separators with points. The other mark needs a
/// number that proves it decimal.
Expected<Array> TableNumbers::finish(ArrayRef<uint64_t> Shape) {
  if (Points.isUsed() && Commas.isUsed())
    return badInput("line {} has {} and line {} has {}; write all decimals alike, and group no "
                    "thousands",
                    Points.FirstLine, quote(Points.FirstCell), Commas.FirstLine,
                    quote(Commas.FirstCell));
  const bool ExpectsCommas = Separator == ';';
  const MarkUse &Other = ExpectsCommas ? Points : Commas;
  if (Other.isUsed() && !Other.IsDecimal)
    return badInput("line {}: {} may have decimals or thousands; write decimals with a {}, and "
                    "group no thousands",
                    Other.FirstLine, quote(Other.FirstCell), ExpectsCommas ? "comma" : "point");
  return Builder.finish(Shape);
}

Error blankLineInColumn(uint64_t Line) {
  return badInput("line {}: in a table of one column, a blank line is a missing value; fill it in, "
                  "or remove the line",
                  Line);
}

} // namespace vyre::data
