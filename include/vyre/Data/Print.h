// Arrays as one line of nested lists, with floats in their shortest exact form and no newline.

#ifndef VYRE_DATA_PRINT_H
#define VYRE_DATA_PRINT_H

#include "vyre/Data/Array.h"

namespace vyre {

/// Prints `[[1, 2.5], [nan, 4]]`, or a bare scalar. An array of more than `Limit` elements shows
/// only the two ends of each dimension, around `...`.
void printArray(raw_ostream &OS, const Array &Data, uint64_t Limit = Array::MaxElements);

/// Prints the whole array as JSON, where non-finite floats are "nan", "inf" and "-inf".
void printArrayAsJson(raw_ostream &OS, const Array &Data);

} // namespace vyre

#endif // VYRE_DATA_PRINT_H
