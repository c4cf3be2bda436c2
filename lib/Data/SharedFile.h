// The bytes of a file, which several arrays may view at once.

#ifndef VYRE_LIB_DATA_SHAREDFILE_H
#define VYRE_LIB_DATA_SHAREDFILE_H

#include "vyre/Data/DataReader.h"
#include "vyre/Support/File.h"

#include <memory>
#include <utility>

namespace vyre::data {

class SharedFile {
public:
  explicit SharedFile(OpenFile File) : File(std::make_shared<OpenFile>(std::move(File))) {}

  StringRef name() const { return File->Contents->getBufferIdentifier(); }
  StringRef bytes() const { return File->Contents->getBuffer(); }

  /// The elements that lie at `Offset` as they would in a buffer. The shape has passed
  /// countElements(), and fits in the file.
  Array arrayAt(uint64_t Offset, Type Element, ArrayRef<uint64_t> Shape, Loading How) const;

private:
  std::shared_ptr<const OpenFile> File;
};

} // namespace vyre::data

#endif // VYRE_LIB_DATA_SHAREDFILE_H
