// Arrays from and to the sources and destinations that a command line names. See docs/data.md.

#ifndef VYRE_DATA_ARRAYIO_H
#define VYRE_DATA_ARRAYIO_H

#include "vyre/Data/Array.h"
#include "vyre/Support/File.h"

namespace vyre {

/// Reads a literal, a generator or a file as elements of a scalar type. A lone number has rank 0;
/// `1,2,3` and a raw file have rank 1. The caller adds the parameter's name to a failure.
Expected<Array> readArray(StringRef Source, Type Element);

/// Likewise, but the result is deferred where it is large and needs no conversion.
Expected<Array> openArray(StringRef Source, Type Element);

/// Whether a source is neither a literal nor a generator.
bool namesFile(StringRef Source);

/// A source or a destination without the prefix that names its format, or the name of a member.
StringRef pathOf(StringRef Name);

/// Whether readArray() would consume standard input, which only one source can do.
bool readsStandardInput(StringRef Source);

/// Fails where writeArray() is sure to, whatever the shape and the values.
Error checkDestination(StringRef Destination, Type Element);

/// Stages a file in the format that its prefix or its extension names, and else raw.
Error writeArray(OutputFiles &Files, StringRef Destination, const Array &Data);

} // namespace vyre

#endif // VYRE_DATA_ARRAYIO_H
