#include "Csv.h"

namespace vyre::data {

size_t CsvRecord::filledWidth() const {
  size_t Width = Cells.size();
  while (Width > 0 && Cells[Width - 1].Text.empty())
    --Width;
  return Width;
}

bool CsvRecords::endsCell(char Next) const {
  return Next == Separator || Next == '\n' || Next == '\r' || (Separator == Blanks && Next == '\t');
}

void CsvRecords::skipPadding() { Rest = Rest.ltrim(Separator == '\t' ? " " : " \t"); }

/// A quote counts only at the start of a cell, so `5" nail` is plain text.
Expected<TableCell> CsvRecords::takeCell() {
  const StringRef Start = Rest;
  StringRef Quoted;
  if (Rest.consume_front("\"")) {
    size_t End = Rest.find('"');
    while (End != StringRef::npos && Rest.substr(End + 1).starts_with("\""))
      End = Rest.find('"', End + 2);
    if (End == StringRef::npos)
      return badInput("line {}: a quote opens here and is never closed; close it, or check that "
                      "the file is complete",
                      Line);
    Quoted = Rest.take_front(End);
    Rest = Rest.drop_front(End + 1);
  }
  const bool IsQuoted = Rest.size() != Start.size();
  const StringRef Plain = Rest.take_until([&](char Next) { return endsCell(Next); });
  Rest = Rest.drop_front(Plain.size());
  const uint64_t Breaks = Quoted.count('\n') + Quoted.count('\r') - Quoted.count("\r\n");
  if (IsQuoted && Plain.trim().empty()) {
    Line += Breaks;
    return TableCell{Quoted.trim(), true};
  }
  if (Breaks != 0)
    return badInput("line {}: a quote opens here and ends inside a cell of line {}; close it, or "
                    "double each quote inside the cell",
                    Line, Line + Breaks);
  return TableCell{Start.drop_back(Rest.size()).trim(), false};
}

Error CsvRecords::next(CsvRecord &Record) {
  const StringRef Start = Rest;
  const auto AtLineEnd = [&] { return Rest.empty() || Rest[0] == '\n' || Rest[0] == '\r'; };
  Record.Cells.clear();
  Record.Line = Line;
  skipPadding();
  do {
    VYRE_TRY(Record.Cells.emplace_back(), takeCell());
    if (AtLineEnd())
      break;
    Rest = Rest.drop_front();
    skipPadding();
  } while (Separator != Blanks || !AtLineEnd());
  Record.Text = Start.drop_back(Rest.size());
  Rest.consume_front("\r");
  Rest.consume_front("\n");
  ++Line;
  return Error::success();
}

} // namespace vyre::data
