// Finds where the numbers of a table begin, below its title and its header.

#ifndef VYRE_LIB_DATA_TABLEHEADING_H
#define VYRE_LIB_DATA_TABLEHEADING_H

#include "DataFile.h"
#include "TableCells.h"

#include "vyre/IR/Type.h"
#include "vyre/Support/Error.h"

namespace vyre::data {

struct TableBody {
  TableLines Lines;
  char Separator = Blanks;
  /// Those of the first row of numbers.
  uint64_t Columns = 0;
  bool HasHeading = false;
};

/// A line that may as well be a faulty row is not skipped: it is refused, or left in the body.
Expected<TableBody> skipHeading(StringRef Text, Type Element, StringRef Separators, Heading Stated);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_TABLEHEADING_H
