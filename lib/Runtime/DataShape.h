// What the shape of supplied data says about the buffer that it is for.

#ifndef VYRE_LIB_RUNTIME_DATASHAPE_H
#define VYRE_LIB_RUNTIME_DATASHAPE_H

#include "vyre/Data/Array.h"
#include "vyre/Data/PersistentFile.h"
#include "vyre/IR/Decl.h"

#include <cstdint>

namespace vyre {

/// Counts elements of the buffer, so the lanes of a vector are no part of it.
struct DataShape {
  uint64_t Length = 0;
  /// One extent for each declared dimension, or none where the data has no such structure.
  ArrayShape Extents;
  /// The data is flat, so only `Length` is binding. Any `Extents` are a last resort.
  bool IsFlat = true;
};

/// Fails where the data has neither the buffer's rank nor is flat.
Expected<DataShape> shapeFor(const Buffer &Param, const Array &Data);
Expected<DataShape> shapeFor(const Buffer &Param, const PersistentFile &File);

} // namespace vyre

#endif // VYRE_LIB_RUNTIME_DATASHAPE_H
