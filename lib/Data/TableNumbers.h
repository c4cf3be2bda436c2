// Collects the numbers in a table's cells, whose decimal mark may be a point or a comma.

#ifndef VYRE_LIB_DATA_TABLENUMBERS_H
#define VYRE_LIB_DATA_TABLENUMBERS_H

#include "ArrayBuilder.h"
#include "TableCells.h"

namespace vyre::data {

class TableNumbers {
public:
  TableNumbers(Type Element, char Separator) : Builder(Element), Separator(Separator) {}

  /// The caller adds the place to a failure.
  Error append(const TableCell &Cell, uint64_t Line);
  /// Fails where a mark may as well group thousands.
  Expected<Array> finish(ArrayRef<uint64_t> Shape);

private:
  /// How a table has used the point, or the comma, inside its numbers.
  struct MarkUse {
    StringRef FirstCell;
    uint64_t FirstLine = 0;
    /// Some number shows that the mark does not group thousands, as `1.5` and `0.125` do.
    bool IsDecimal = false;

    bool isUsed() const { return FirstLine != 0; }
    void note(StringRef Cell, size_t Mark, uint64_t Line);
  };

  ArrayBuilder Builder;
  char Separator;
  MarkUse Points;
  MarkUse Commas;
};

Error blankLineInColumn(uint64_t Line);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_TABLENUMBERS_H
