// The readers and writers that readArray() and writeArray() choose between.

#ifndef VYRE_LIB_DATA_FORMATS_H
#define VYRE_LIB_DATA_FORMATS_H

#include "vyre/Data/Array.h"

#include <optional>

namespace vyre::data {

/// So many threads keep up with a copy to the device, as they read a file or generate data.
inline constexpr unsigned ProducerThreads = 4;

/// The first word that keeps `Source` from being a literal.
std::optional<StringRef> firstNonElement(StringRef Source);
Expected<Array> parseLiteral(StringRef Source, Type Element);

SmallVector<StringRef> generatorNames();
/// Whether `Source` is the name of a generator, a colon and anything else.
bool isGenerator(StringRef Source);
/// The result is deferred.
Expected<Array> generate(StringRef Source, Type Element);

bool hasNpyMagic(StringRef Contents);
Expected<Array> readNpy(std::unique_ptr<llvm::MemoryBuffer> File, Type Element);
/// For a file that is used as it lies, and whose elements must therefore need no conversion. Gives
/// the shape, and leaves only elements in `Start`.
Expected<ArrayShape> takeHeaderInPlace(StringRef &Start, Type Element);
/// Tells the two formats of such a file apart, by its name and its first bytes.
Expected<bool> isNpyOrElseRaw(StringRef Source, StringRef Start, Type Element);
Error writeNpy(raw_ostream &OS, const Array &Data);

Expected<Array> readRaw(std::unique_ptr<llvm::MemoryBuffer> File, Type Element);
Error writeRaw(raw_ostream &OS, const Array &Data);

Expected<Array> readJson(StringRef Text, Type Element);

/// The first row shows which of the `Separators` the table uses, with the earlier ones preferred.
/// With none of them, blanks separate the cells.
Expected<Array> readTable(StringRef Text, Type Element, StringRef Separators);
void writeTable(raw_ostream &OS, const Array &Data, char Separator);

/// A copy with another element type. Fails at the first element that the type cannot hold.
Expected<Array> convertArray(const Array &From, Type Element);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_FORMATS_H
