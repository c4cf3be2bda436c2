// Cuts the text of a table into lines and cells.

#ifndef VYRE_LIB_DATA_TABLECELLS_H
#define VYRE_LIB_DATA_TABLECELLS_H

#include "vyre/Support/LLVM.h"

#include <cstdint>
#include <optional>

namespace vyre::data {

/// The separator that stands for any run of blanks and tabs.
inline constexpr char Blanks = ' ';

struct TableLine {
  /// Without its ending or its comment.
  StringRef Text;
  uint64_t Number = 0;
};

/// A place in a table's text. A copy reads on from the same place.
class TableLines {
public:
  explicit TableLines(StringRef Text) : Rest(Text) {}

  /// Passes over lines that are only a comment, but not over blank ones. A comment starts with '#'
  /// and a blank, since a spreadsheet's errors start with '#' too, in every language.
  std::optional<TableLine> next();

private:
  StringRef Rest;
  uint64_t Number = 0;
};

struct TableCell {
  /// Without the blanks and quotes around it.
  StringRef Text;
  bool IsQuoted = false;
};

/// Passes over Excel's first line `sep=;`, if it is there.
std::optional<char> takeStatedSeparator(TableLines &Lines);

/// The first of the `Separators` that the line uses, or else Blanks.
char chooseSeparator(StringRef Line, StringRef Separators);

/// Leaves out the empty cells at the end of the line.
void splitCells(StringRef Line, char Separator, SmallVectorImpl<TableCell> &Cells);

/// Whether the cell has only digits, after any sign.
bool isWrittenWhole(const TableCell &Cell);

/// Whether the line stands for no row of a table with so many columns, not even an empty one.
bool isBlankLine(StringRef Line, char Separator, uint64_t Columns);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_TABLECELLS_H
