// Reads columns of a table by their names. The header is the first line that has the name, and it
// shows the separator. The other columns may hold anything, but each row must have them all, since
// a stray separator would else shift the wanted cell.

#include "Csv.h"
#include "Formats.h"
#include "Names.h"
#include "TableNumbers.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace vyre::data {
namespace {

struct ColumnHeader {
  std::vector<std::string> Names;
  uint64_t Line;
  bool IsComment;
  bool IsFirst;
  /// What follows it.
  CsvRecords Rows;
};

class ColumnReader {
public:
  ColumnReader(ColumnHeader Found, ArrayRef<size_t> Columns, Type Element)
      : Header(std::move(Found)), Columns(Columns), Numbers(Element, Header.Rows.separator()) {}

  Expected<Array> read(Heading Stated);

private:
  Error checkWidth() const;
  Error readRow();

  ColumnHeader Header;
  ArrayRef<size_t> Columns;
  TableNumbers Numbers;
  CsvRecord Row;
  uint64_t Rows = 0;
  size_t FirstWidth = 0;
  /// The line of the first row that is all empty, or 0. Such rows may only pad the table's end.
  uint64_t Gap = 0;
  /// The number and the line of the first row that is labelled as a total, or zeros.
  std::pair<uint64_t, uint64_t> FirstTotal;
};

} // namespace

static bool isCommentLine(StringRef Text) { return Text.starts_with("# ") || Text == "#"; }

/// numpy.savetxt() writes the header as a comment.
static std::vector<std::string> namesIn(const CsvRecord &Record, char Separator) {
  std::vector<std::string> Names;
  for (const TableCell &Cell : ArrayRef(Record.Cells).take_front(Record.filledWidth())) {
    SmallVector<StringRef> Parts;
    Cell.Text.split(Parts, "\"\"", /*MaxSplit=*/Cell.IsQuoted ? -1 : 0);
    Names.push_back(llvm::join(Parts, "\""));
  }
  if (isCommentLine(Record.Text) && Separator == Blanks)
    Names.erase(Names.begin());
  else if (isCommentLine(Record.Text))
    Names.front() = StringRef(Names.front()).drop_front().ltrim().str();
  return Names;
}

/// The lines near the top that may be the header, in each way to cut them. Of several comments
/// in a row, only the last counts.
static std::vector<ColumnHeader> findHeaders(StringRef Text, StringRef Separators) {
  constexpr unsigned MostTitles = 100;
  std::vector<ColumnHeader> Found;
  CsvRecord Record;
  for (const char Separator : Separators) {
    CsvRecords Records(Text, Separator);
    const size_t Earlier = Found.size();
    unsigned Titles = 0;
    while (Titles < MostTitles && !Records.atEnd() && !llvm::errorToBool(Records.next(Record))) {
      const bool IsComment = isCommentLine(Record.Text);
      if (IsComment && Found.size() > Earlier && Found.back().IsComment)
        Found.pop_back();
      if (Record.filledWidth() == 0)
        continue;
      const bool IsFirst = Titles == 0;
      Titles += IsComment ? 0 : 1;
      // Blanks separate only where nothing else does.
      if (Separator != Blanks || Record.Text.find_first_of(",;") == StringRef::npos)
        Found.push_back({namesIn(Record, Separator), Record.Line, IsComment, IsFirst, Records});
    }
  }
  return Found;
}

/// The column of one lane of a vector is named `at.x`, `at_x` or `at[0]`.
static SmallVector<std::string> spellingsOf(const Request &Wanted, unsigned Lane) {
  if (Wanted.Lanes <= 1)
    return {Wanted.Field.str()};
  return {compose("{}.{}", Wanted.Field, LaneNames[Lane]),
          compose("{}_{}", Wanted.Field, LaneNames[Lane]), compose("{}[{}]", Wanted.Field, Lane)};
}

/// A name in another case counts only where no column has it as it is spelt.
static SmallVector<size_t> columnsNamed(const ColumnHeader &Header,
                                        ArrayRef<std::string> Spellings) {
  SmallVector<size_t> Exact;
  SmallVector<size_t> InOtherCase;
  for (const auto [Column, Name] : llvm::enumerate(Header.Names)) {
    // Below the first line, a name such as `2024` is more likely a value.
    if (!Header.IsFirst && isElement(Name))
      continue;
    for (const StringRef Spelling : Spellings)
      if (Spelling.equals_insensitive(Name))
        (Spelling == Name ? Exact : InOtherCase).push_back(Column);
  }
  return Exact.empty() ? InOtherCase : Exact;
}

static Error noSuchColumn(StringRef Name, const ColumnHeader &Header) {
  if (llvm::all_of(Header.Names, isElement))
    return badInput("the table has no column {}, as line {} has only numbers; add a header, or "
                    "leave the name out to read all columns",
                    quoteName(Name), Header.Line);
  const bool IsGarbled = !llvm::isASCII(Name) && llvm::any_of(Header.Names, [](StringRef Each) {
    return quoteName(Each) != compose("'{}'", Each);
  });
  return badInput("the table has no column {}; {}", quoteName(Name),
                  IsGarbled ? "its header is not UTF-8, so save it as that"
                            : offerNames(Name, Header.Names));
}

static Expected<ColumnHeader> chooseHeader(StringRef Text, StringRef Separators,
                                           ArrayRef<std::string> Spellings) {
  const std::vector<ColumnHeader> Candidates = findHeaders(Text, Separators);
  if (Candidates.empty())
    return badInput("the table has no header, so no column {}; add one", quoteName(Spellings[0]));
  // A title may use the name as a word, or be nothing but the name.
  const auto Rank = [&](const ColumnHeader &Each) {
    const bool HasName = !columnsNamed(Each, Spellings).empty();
    const bool IsCut = Each.Rows.separator() != Blanks && Each.Names.size() > 1;
    return std::tuple(!HasName, !IsCut, Each.IsComment, Each.Line, -std::ssize(Each.Names));
  };
  return *std::ranges::min_element(Candidates, {}, Rank);
}

Error ColumnReader::checkWidth() const {
  const size_t Names = Header.Names.size();
  const bool FitsHeader = Row.Cells.size() >= Names && Row.filledWidth() <= Names;
  if (FitsHeader && Row.Cells.size() == FirstWidth)
    return Error::success();
  return badInput("line {}: this row has {}, but {}; make them equally long, and put quotes around "
                  "a cell that holds a separator",
                  Row.Line, countOf(Row.Cells.size(), "cell"),
                  FitsHeader ? compose("those above have {}", FirstWidth)
                             : compose("line {} has {}", Header.Line, countOf(Names, "name")));
}

/// Whether the first cell that is filled says what a spreadsheet's last row does.
static bool isLabelledTotal(const CsvRecord &Row) {
  const StringRef Label =
      llvm::find_if(Row.Cells, [](const TableCell &Cell) { return !Cell.Text.empty(); })->Text;
  return llvm::any_of(
      ArrayRef<StringRef>{"total", "totals", "grand total", "sum", "summe", "gesamt"},
      [&](StringRef Word) { return Word.equals_insensitive(Label.rtrim(':')); });
}

Error ColumnReader::readRow() {
  if (Gap != 0)
    return Header.Names.size() == 1
               ? blankLineInColumn(Gap)
               : badInput("line {}: every cell of this row is empty; fill them in, or remove the "
                          "line",
                          Gap);
  if (Rows++ == 0)
    FirstWidth = Row.Cells.size();
  VYRE_CHECK(checkWidth());
  for (const size_t Column : Columns) {
    const TableCell &Cell = Row.Cells[Column];
    if (Error Failed = Cell.Text.empty()
                           ? badInput("the cell is empty; fill it in, or remove the row")
                           : Numbers.append(Cell, Row.Line))
      return withContext(compose("line {}, column {}", Row.Line, quoteName(Header.Names[Column])),
                         std::move(Failed));
  }
  if (FirstTotal.first == 0 && isLabelledTotal(Row))
    FirstTotal = {Rows, Row.Line};
  return Error::success();
}

Expected<Array> ColumnReader::read(Heading Stated) {
  const size_t Names = Header.Names.size();
  while (!Header.Rows.atEnd()) {
    VYRE_CHECK(Header.Rows.next(Row));
    // A row may start with '# ' too, but then it has a row's cells.
    const bool IsComment = isCommentLine(Row.Text) && (Row.Cells.size() < Names || Names == 1);
    // pandas writes a missing value that is alone on its line as "".
    const bool IsEmpty = Row.filledWidth() == 0 && (Names > 1 || !Row.Cells[0].IsQuoted);
    if (!IsEmpty && !IsComment)
      VYRE_CHECK(readRow());
    else if (IsEmpty && Gap == 0 && Row.Cells.size() >= Names)
      Gap = Row.Line;
  }
  if (Rows == 0 && !Header.IsFirst)
    return badInput(
        "line {}: no rows follow the only line that has {}; name a column of the header",
        Header.Line, quoteName(Header.Names[Columns[0]]));
  if (Rows > 1 && FirstTotal.first == Rows && Stated != Heading::Header)
    return badInput("line {}: the last row may be the total of the others; remove it, or put "
                    "'header:' before the file's name to read every row",
                    FirstTotal.second);
  return Numbers.finish(Columns.size() == 1 ? ArrayShape{Rows} : ArrayShape{Rows, Columns.size()});
}

Expected<Array> readColumns(StringRef Text, const Request &Wanted, bool IsTsv, Heading FirstLine) {
  TableLines Lines(Text);
  const std::optional<char> Stated = takeStatedSeparator(Lines);
  const StringRef Separators = Stated ? StringRef(&*Stated, 1) : IsTsv ? "\t;,| " : ",;\t| ";
  VYRE_TRY(ColumnHeader Header, chooseHeader(Text, Separators, spellingsOf(Wanted, 0)));
  SmallVector<size_t> Columns;
  for (unsigned Lane = 0; Lane < std::max(Wanted.Lanes, 1U); ++Lane) {
    const SmallVector<std::string> Spellings = spellingsOf(Wanted, Lane);
    const SmallVector<size_t> Named = columnsNamed(Header, Spellings);
    if (Named.empty())
      return noSuchColumn(Spellings[0], Header);
    if (Named.size() > 1)
      return badInput("line {}: columns {} and {} are both {}; rename one", Header.Line,
                      Named[0] + 1, Named[1] + 1, quoteName(Spellings[0]));
    Columns.push_back(Named[0]);
  }
  return ColumnReader(std::move(Header), Columns, Wanted.Element).read(FirstLine);
}

} // namespace vyre::data
