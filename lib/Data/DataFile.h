// What the name of a data file, and failing that its first bytes, say about its format.

#ifndef VYRE_LIB_DATA_DATAFILE_H
#define VYRE_LIB_DATA_DATAFILE_H

#include "vyre/IR/Type.h"
#include "vyre/Support/Error.h"

namespace vyre::data {

enum class FileFormat : uint8_t {
  Npy,
  Npz,
  Safetensors,
  Png,
  Jpeg,
  Json,
  Csv,
  Tsv,
  Text,
  Raw,
  Unnamed
};

inline bool isArchive(FileFormat Format) {
  return Format == FileFormat::Npz || Format == FileFormat::Safetensors;
}
inline bool isImage(FileFormat Format) {
  return Format == FileFormat::Png || Format == FileFormat::Jpeg;
}
inline bool isTable(FileFormat Format) {
  return Format == FileFormat::Csv || Format == FileFormat::Tsv || Format == FileFormat::Text;
}

/// What the name of a table says about its first line.
enum class Heading : uint8_t { Unstated, Header, NoHeader };

struct DataFile {
  StringRef Path;
  FileFormat Format;
  /// An array of an archive, a field of a record array or a column of a table. It may be empty.
  StringRef Member = {};
  Heading FirstLine = Heading::Unstated;
};

/// Takes apart `a.npy`, `text:-`, `header:a.csv`, `a.csv:price`, `a.npz:x` or `npz:-:x`.
DataFile identify(StringRef Name);
SmallVector<StringRef> formatPrefixes();

/// Never `Unnamed`: such a file is known by how it starts, and else is raw. Fails where raw is
/// surely a wrong guess.
Expected<FileFormat> formatToRead(const DataFile &File, StringRef Start, Type Element);
Expected<FileFormat> formatToWrite(const DataFile &File, Type Element);
Expected<FileFormat> formatForRecords(const DataFile &File);

} // namespace vyre::data

#endif // VYRE_LIB_DATA_DATAFILE_H
