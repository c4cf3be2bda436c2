// Joins the arrays of a struct's fields into records, for a .npy file or a table with a header.

#ifndef VYRE_LIB_DATA_RECORDS_H
#define VYRE_LIB_DATA_RECORDS_H

#include "vyre/Data/ArrayIO.h"

#include <string>
#include <vector>

namespace vyre::data {

class Records {
public:
  /// The names of the fields start with `Struct` and a dot. The arrays must outlive the result.
  static Expected<Records> join(StringRef Struct, ArrayRef<NamedArray> Fields);

  /// The fields are packed, in their order.
  Error writeNpy(raw_ostream &OS) const;
  /// A row for each record, and a column for each lane of a field.
  void writeTable(raw_ostream &OS, char Separator) const;

private:
  struct Field {
    StringRef Path;
    unsigned Lanes;
    Array Data;
  };

  static std::string descrOf(ArrayRef<Field> Siblings, size_t PrefixBytes);

  std::vector<Field> Fields;
  ArrayShape Shape;
  uint64_t Count = 0;
};

} // namespace vyre::data

#endif // VYRE_LIB_DATA_RECORDS_H
