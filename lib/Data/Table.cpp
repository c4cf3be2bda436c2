// Text tables: a row on each line, with commas, tabs or blanks between the cells.

#include "ArrayBuilder.h"
#include "Element.h"
#include "Formats.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <array>

namespace vyre::data {

/// The separator that stands for any run of blanks and tabs.
constexpr char Blanks = ' ';

/// What spreadsheets and statistics programs put for a missing value. These must be refused, not
/// skipped as a comment or a header.
static bool startsWithMissingValue(StringRef Text) {
  static constexpr std::array<StringRef, 11> Marks = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                                      "#NUM!", "#NAME?",  "#NULL!",  "NA",
                                                      "N/A",   "null",    "None"};
  const StringRef Word = Text.take_front(Text.find_first_of(", \t"));
  return llvm::any_of(Marks, [&](StringRef Mark) { return Word.equals_insensitive(Mark); });
}

static bool isColumnName(StringRef Cell) {
  const StringRef Unsigned = Cell.ltrim("+-.");
  // A name holds a letter, so that "$5" and a number after a typographic minus are not names.
  return llvm::any_of(Cell, llvm::isAlpha) && !llvm::isDigit(Unsigned.front()) &&
         !isElement(Cell) && !startsWithMissingValue(Cell);
}

/// Whether a lone name is more likely a slip of the finger: `O.5`, `l0`, `x25`, `ture`.
static bool looksMistyped(StringRef Cell, Type Element) {
  const auto IsNear = [&](StringRef Word) { return Word.edit_distance_insensitive(Cell) <= 2; };
  if (Element.isBool() && (IsNear("true") || IsNear("false")))
    return true;
  const auto IsUnlikeDigit = [](char Each) {
    return llvm::isAlpha(Each) && !StringRef("lIOo").contains(Each);
  };
  const auto Letters = llvm::count_if(Cell, IsUnlikeDigit);
  return Letters == 0 || (Letters == 1 && llvm::any_of(Cell, llvm::isDigit));
}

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

/// The next line without its ending, which is LF, CRLF or CR, and without its comment.
static StringRef takeLine(StringRef &Text) {
  const StringRef Line = Text.take_until([](char Next) { return Next == '\n' || Next == '\r'; });
  Text = Text.drop_front(Line.size());
  Text.consume_front("\r");
  Text.consume_front("\n");
  const size_t Comment = findUnquoted(Line, [&](size_t Position) {
    return Line[Position] == '#' && !startsWithMissingValue(Line.drop_front(Position));
  });
  return Comment == Line.size() ? Line : Line.take_front(Comment).rtrim();
}

static char chooseSeparator(StringRef Line, StringRef Separators) {
  for (const char Separator : Separators)
    if (findSeparator(Line, Separator) < Line.size())
      return Separator;
  return Blanks;
}

static StringRef unquote(StringRef Cell) {
  Cell = Cell.trim();
  const bool IsQuoted = Cell.size() >= 2 && Cell.front() == '"' && Cell.back() == '"';
  return IsQuoted ? Cell.drop_front().drop_back().trim() : Cell;
}

static void splitCells(StringRef Line, char Separator, SmallVectorImpl<StringRef> &Cells) {
  Cells.clear();
  for (bool HasMore = true; HasMore;) {
    if (Separator == Blanks)
      Line = Line.trim();
    const size_t End = findSeparator(Line, Separator);
    Cells.push_back(unquote(Line.take_front(End)));
    HasMore = End < Line.size();
    Line = Line.substr(End + 1);
  }
}

static Error appendCell(ArrayBuilder &Builder, StringRef Cell) {
  if (Cell.empty())
    return badInput("the cell is empty; fill it in, or remove the extra separator");
  Error Result = Builder.append(Cell);
  if (!Result || Cell.find_first_of(";, \t") == StringRef::npos)
    return Result;
  llvm::consumeError(std::move(Result));
  return badInput("{} is not one number; write decimals with a point, and separate all cells "
                  "alike, with commas, tabs or blanks",
                  quote(Cell));
}

namespace {

class TableReader {
public:
  TableReader(Type Element, StringRef Separators)
      : Element(Element), Builder(Element), Separators(Separators) {}

  Expected<Array> read(StringRef Text);

private:
  Error readRow(StringRef Line);

  Type Element;
  ArrayBuilder Builder;
  StringRef Separators;
  char Separator = Blanks;
  SmallVector<StringRef> Cells;
  uint64_t LineNumber = 0;
  /// The first line that is not blank, or 0.
  uint64_t FirstLine = 0;
  /// The first blank line after that, or 0.
  uint64_t Gap = 0;
  uint64_t Rows = 0;
  uint64_t Columns = 0;
};

} // namespace

Error TableReader::readRow(StringRef Line) {
  if (FirstLine == 0) {
    FirstLine = LineNumber;
    Separator = chooseSeparator(Line, Separators);
  }
  splitCells(Line, Separator, Cells);
  if (LineNumber == FirstLine && llvm::all_of(Cells, isColumnName)) {
    if (Cells.size() == 1 && looksMistyped(Cells[0], Element))
      return badInput("line {}: {} may be a header or a mistyped value; correct it, or make the "
                      "line a comment with '#'",
                      LineNumber, quote(Cells[0]));
    // Names may hold blanks, so only another separator tells how many there are.
    Columns = Separator == Blanks ? 0 : Cells.size();
    return Error::success();
  }
  for (size_t Column = 0; Column < Cells.size(); ++Column)
    if (Error Failed = appendCell(Builder, Cells[Column]))
      return withContext(compose("line {}, column {}", LineNumber, Column + 1), std::move(Failed));
  if (Columns != 0 && Cells.size() != Columns)
    return badInput("line {}: this row has {}, but those above have {}; make them equally long",
                    LineNumber, countOf(Cells.size(), "cell"), Columns);
  if (Gap != 0 && Cells.size() == 1)
    return badInput("line {}: in a table of one column, a blank line is a missing value; fill it "
                    "in, or remove the line",
                    Gap);
  Columns = Cells.size();
  ++Rows;
  return Error::success();
}

Expected<Array> TableReader::read(StringRef Text) {
  Text.consume_front("\xEF\xBB\xBF");
  for (LineNumber = 1; !Text.empty(); ++LineNumber) {
    const bool IsComment = Text.ltrim(" \t").starts_with("#");
    if (const StringRef Line = takeLine(Text); !Line.trim().empty())
      VYRE_CHECK(readRow(Line));
    else if (!IsComment && FirstLine != 0 && Gap == 0)
      Gap = LineNumber;
  }
  if (FirstLine == 0)
    return Builder.finish(uint64_t{0});
  if (Rows == 0)
    return badInput("line {}: no numbers follow {}, which reads as a header; add rows, or make "
                    "the line a comment with '#'",
                    FirstLine, quote(Cells.front()));
  VYRE_TRY(Array Table, Builder.finish({Rows, Columns}));
  if (Rows == 1 || Columns == 1)
    Table.markShapeLoose();
  return Table;
}

Expected<Array> readTable(StringRef Text, Type Element, StringRef Separators) {
  return TableReader(Element, Separators).read(Text);
}

void writeTable(raw_ostream &OS, const Array &Data, char Separator) {
  const uint64_t Columns = Data.rank() < 2 ? 1 : Data.shape().back();
  for (uint64_t Position = 0; Position < Data.size(); ++Position)
    OS << toString(Data.at(Position)) << ((Position + 1) % Columns == 0 ? '\n' : Separator);
}

} // namespace vyre::data
