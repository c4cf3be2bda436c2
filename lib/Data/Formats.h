// The readers and writers that readArray() and writeArray() choose between.

#ifndef VYRE_LIB_DATA_FORMATS_H
#define VYRE_LIB_DATA_FORMATS_H

#include "DataFile.h"
#include "SharedFile.h"

#include "vyre/Data/ArrayIO.h"
#include "vyre/Data/Convert.h"

#include <optional>

namespace vyre::data {

/// So many threads keep up with a copy to the device, as they read a file or generate data.
inline constexpr unsigned ProducerThreads = 4;

/// What a reader is asked for.
struct Request {
  Type Element;
  Loading How = Loading::Eager;
  /// A field of a record array or a column of a table, and the struct that wants it.
  StringRef Field = {};
  StringRef Whole = {};
  /// How many numbers each record must have in the field. 0 takes any.
  unsigned Lanes = 0;

  /// What has to be converted is read at once.
  Loading loadingOf(Type Stored) const { return Stored == Element ? How : Loading::Eager; }
};

inline Expected<Array> asType(Array Data, Type Element) {
  if (Data.elementType() == Element)
    return Data;
  return convertArray(Data, Element);
}

inline Error notInFormat(StringRef Format) {
  return badInput("this is not a {} file; save it as one, or name its format with a prefix such as "
                  "'npy:', 'npz:', 'text:' or 'raw:'",
                  Format);
}

inline Expected<Array> placed(StringRef Place, Expected<Array> Result) {
  if (!Result)
    return withContext(Place, Result.takeError());
  return Result;
}

/// The first word that keeps `Source` from being a literal.
std::optional<StringRef> firstNonElement(StringRef Source);
Expected<Array> parseLiteral(StringRef Source, Type Element);

SmallVector<StringRef> generatorNames();
/// Whether `Source` is the name of a generator, a colon and anything else.
bool isGenerator(StringRef Source);
/// The result is deferred.
Expected<Array> generate(StringRef Source, Type Element);

bool hasNpyMagic(StringRef Contents);
Expected<Array> readNpy(const SharedFile &File, const Request &Wanted);
/// For a file that is used as it lies, and whose elements must therefore need no conversion. Gives
/// the shape, and leaves only elements in `Start`.
Expected<ArrayShape> takeHeaderInPlace(StringRef &Start, Type Element);
/// `Shape` must be one that an Array can have, but for its size.
void writeNpyHeader(raw_ostream &OS, Type Element, ArrayRef<uint64_t> Shape);
Error writeNpy(raw_ostream &OS, const Array &Data);

bool hasPngMagic(StringRef Contents);
Expected<Array> readPng(StringRef Contents, Type Element);
/// `Data` is in memory, and holds u8 or u16.
Error writePng(raw_ostream &OS, const Array &Data);

bool hasJpegMagic(StringRef Contents);
Expected<Array> readJpeg(StringRef Contents, Type Element);
/// `Data` is in memory, and holds u8.
Error writeJpeg(raw_ostream &OS, const Array &Data);

Expected<Array> readRaw(const SharedFile &File, const Request &Wanted);
Error writeRaw(raw_ostream &OS, const Array &Data);
/// Converts the elements first.
Error writeRawAs(raw_ostream &OS, const Array &Data, Type Stored);

Expected<Array> readJson(StringRef Text, Type Element);

/// The first row of numbers shows which of the `Separators` the table uses, with the earlier ones
/// preferred. With none of them, blanks separate the cells.
Expected<Array> readTable(StringRef Text, Type Element, StringRef Separators, Heading Stated);
void writeTable(raw_ostream &OS, const Array &Data, char Separator);
/// The column that the request names, or one for each of its lanes.
Expected<Array> readColumns(StringRef Text, const Request &Wanted, bool IsTsv, Heading FirstLine);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_FORMATS_H
