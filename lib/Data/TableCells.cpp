#include "TableCells.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace vyre::data {

/// The position of the first character outside quotes that `Matches` accepts, or the length.
template <typename Predicate>
static size_t findUnquoted(StringRef Text, const Predicate &Matches) {
  bool IsQuoted = false;
  for (size_t Position = 0; Position < Text.size(); ++Position) {
    if (Text[Position] == '"')
      IsQuoted = !IsQuoted;
    else if (!IsQuoted && Matches(Position))
      return Position;
  }
  return Text.size();
}

static size_t findSeparator(StringRef Line, char Separator) {
  return findUnquoted(Line, [&](size_t Position) {
    return Line[Position] == Separator || (Separator == Blanks && Line[Position] == '\t');
  });
}

std::optional<TableLine> TableLines::next() {
  while (!Rest.empty()) {
    const StringRef Line = Rest.take_until([](char Next) { return Next == '\n' || Next == '\r'; });
    Rest = Rest.drop_front(Line.size());
    Rest.consume_front("\r");
    Rest.consume_front("\n");
    ++Number;
    const size_t Comment = findUnquoted(Line, [&](size_t Position) {
      return Line[Position] == '#' &&
             (Position + 1 == Line.size() || llvm::isSpace(Line[Position + 1]));
    });
    if (Comment == Line.size())
      return TableLine{Line, Number};
    if (const StringRef Before = Line.take_front(Comment).rtrim(); !Before.empty())
      return TableLine{Before, Number};
  }
  return std::nullopt;
}

std::optional<char> takeStatedSeparator(TableLines &Lines) {
  TableLines After = Lines;
  StringRef Line = After.next().value_or(TableLine()).Text.trim('"');
  if (!Line.consume_front("sep=") || Line.size() != 1 || !StringRef(",;\t|").contains(Line))
    return std::nullopt;
  Lines = After;
  return Line.front();
}

char chooseSeparator(StringRef Line, StringRef Separators) {
  Line = Line.trim();
  // A tab beside a comma only lines the columns up.
  const bool TabsPad = Line.contains(",\t") || Line.contains("\t,");
  for (const char Separator : Separators)
    if (findSeparator(Line, Separator) < Line.size() && !(Separator == '\t' && TabsPad))
      return Separator;
  return Blanks;
}

static TableCell unquote(StringRef Cell) {
  Cell = Cell.trim();
  const bool IsQuoted = Cell.size() >= 2 && Cell.front() == '"' && Cell.back() == '"';
  return {IsQuoted ? Cell.drop_front().drop_back().trim() : Cell, IsQuoted};
}

void splitCells(StringRef Line, char Separator, SmallVectorImpl<TableCell> &Cells) {
  Cells.clear();
  for (Line = Line.rtrim(); !Line.empty();) {
    if (Separator == Blanks)
      Line = Line.ltrim();
    const size_t End = findSeparator(Line, Separator);
    Cells.push_back(unquote(Line.take_front(End)));
    Line = Line.substr(End + 1);
  }
  while (!Cells.empty() && Cells.back().Text.empty())
    Cells.pop_back();
}

bool isWrittenWhole(const TableCell &Cell) {
  return llvm::all_of(Cell.Text.ltrim("+-"), llvm::isDigit);
}

bool isBlankLine(StringRef Line, char Separator, uint64_t Columns) {
  return Line.ltrim().empty() && (Separator != '\t' || Line.count('\t') + 1 != Columns);
}

} // namespace vyre::data
