// The start of a .npy file: a magic string, a version, the length of a header, and the header as a
// Python dictionary. See NumPy's `numpy.lib.format`.

#ifndef VYRE_LIB_DATA_NPYHEADER_H
#define VYRE_LIB_DATA_NPYHEADER_H

#include "vyre/Data/Array.h"

#include <string>
#include <vector>

namespace vyre::data {

inline constexpr StringRef NpyMagic = "\x93NUMPY";

/// The type of an array's items, or of a field of them.
struct Dtype {
  /// Such as `<f4`. It is empty for a record.
  std::string Code;
  std::vector<Dtype> Fields;
  /// Of one item, which a subarray has several of.
  uint64_t Bytes = 0;

  // Only a field has these. Padding is a field with no name.
  std::string Name;
  uint64_t Offset = 0;
  ArrayShape Subarray;

  bool isRecord() const { return Code.empty(); }
};

struct NpyHeader {
  Dtype Item;
  bool IsFortranOrder = false;
  ArrayShape Shape;
};

/// Leaves only the items in `Contents`.
Expected<NpyHeader> takeNpyHeader(StringRef &Contents);

/// `Descr` is a dtype as Python spells it.
void putNpyHeader(raw_ostream &OS, StringRef Descr, ArrayRef<uint64_t> Shape);

/// The type that holds an element in a file, and its dtype in quotes.
Type npyStorageOf(Type Element);
std::string npyDescrOf(Type Element);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_NPYHEADER_H
