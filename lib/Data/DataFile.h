// What the name of a data file, and failing that its first bytes, say about its format.

#ifndef VYRE_LIB_DATA_DATAFILE_H
#define VYRE_LIB_DATA_DATAFILE_H

#include "vyre/IR/Type.h"
#include "vyre/Support/Error.h"

namespace vyre::data {

enum class FileFormat : uint8_t { Npy, Npz, Png, Json, Csv, Tsv, Text, Raw, Unnamed };

/// What the name of a table says about its first line.
enum class Heading : uint8_t { Unstated, Header, NoHeader };

struct DataFile {
  StringRef Path;
  FileFormat Format;
  /// Which array of a .npz file. It may be empty.
  StringRef Member = {};
  Heading FirstLine = Heading::Unstated;
};

/// Takes apart `a.npy`, `text:-`, `header:a.csv`, `a.npz:x` or `npz:-:x`.
DataFile identify(StringRef Name);
SmallVector<StringRef> formatPrefixes();

/// Never `Unnamed`: such a file is known by how it starts, and else is raw. Fails where raw is
/// surely a wrong guess.
Expected<FileFormat> formatToRead(const DataFile &File, StringRef Start, Type Element);
Expected<FileFormat> formatToWrite(const DataFile &File, Type Element);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_DATAFILE_H
