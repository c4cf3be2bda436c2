// Changes the element type of an array, by the rules that hold for every source of data.

#ifndef VYRE_DATA_CONVERT_H
#define VYRE_DATA_CONVERT_H

#include "vyre/Data/Array.h"

namespace vyre::data {

/// A copy with another element type. Fails at the first element that the type cannot hold.
Expected<Array> convertArray(const Array &From, Type Element);

} // namespace vyre::data

#endif // VYRE_DATA_CONVERT_H
