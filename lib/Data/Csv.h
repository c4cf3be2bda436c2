// Cuts text into the records of RFC 4180, whose cells may hold any text, with any separator.

#ifndef VYRE_LIB_DATA_CSV_H
#define VYRE_LIB_DATA_CSV_H

#include "TableCells.h"

#include "vyre/Support/Error.h"

namespace vyre::data {

struct CsvRecord {
  /// A doubled quote stays doubled.
  SmallVector<TableCell> Cells;
  /// Where the record starts.
  uint64_t Line = 0;
  /// Its text without the line ending.
  StringRef Text;

  /// The number of cells up to the last that is not empty.
  size_t filledWidth() const;
};

/// A place in the text. A copy reads on from the same place.
class CsvRecords {
public:
  CsvRecords(StringRef Text, char Separator) : Rest(Text), Separator(Separator) {}

  bool atEnd() const { return Rest.empty(); }
  char separator() const { return Separator; }
  /// Fails where a quote is left open, which would swallow the rows below it.
  Error next(CsvRecord &Record);

private:
  bool endsCell(char Next) const;
  void skipPadding();
  Expected<TableCell> takeCell();

  StringRef Rest;
  char Separator;
  uint64_t Line = 1;
};

} // namespace vyre::data

#endif // VYRE_LIB_DATA_CSV_H
