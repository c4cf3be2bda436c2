// The file behind a `persistent` parameter: raw or .npy, of any size, read and written in place.

#ifndef VYRE_DATA_PERSISTENTFILE_H
#define VYRE_DATA_PERSISTENTFILE_H

#include "vyre/Data/Array.h"

#include "llvm/ADT/AddressRanges.h"
#include "llvm/Support/FileSystem/UniqueID.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace vyre {

/// Offsets count bytes from the first element.
class PersistentFile {
public:
  /// Leaves room for a header below the largest offset that the system takes.
  static constexpr uint64_t MostBytes = uint64_t{1} << 62;

  /// `Source` is a path, with or without a prefix that names its format.
  static Expected<std::unique_ptr<PersistentFile>> open(StringRef Source, Type Element,
                                                        bool IsWritten);

  PersistentFile(std::string Path, int Descriptor, bool IsWritten)
      : Path(std::move(Path)), Descriptor(Descriptor), IsWritten(IsWritten) {}
  PersistentFile(const PersistentFile &) = delete;
  PersistentFile &operator=(const PersistentFile &) = delete;
  ~PersistentFile();

  StringRef path() const { return Path; }
  bool isWritten() const { return IsWritten; }
  bool isSameFile(const PersistentFile &Other) const { return Identity == Other.Identity; }
  bool isRaw() const { return HeaderBytes == 0; }
  /// As the header gives it. For a raw file, the number of elements, of which the last may be cut
  /// short.
  ArrayRef<uint64_t> shape() const { return Shape; }
  uint64_t size() const { return Size; }

  /// Past the end of the file come zeros. Any thread may call it.
  Error read(uint64_t Offset, MutableArrayRef<std::byte> Bytes) const;
  Error write(uint64_t Offset, ArrayRef<std::byte> Bytes);
  /// Collects the failures that a network file system reports late.
  Error finishWriting() const;
  /// "bytes 0..16 and 64..80 of 'x.bin' were written", counted from the start of the file.
  std::string describeWritten() const;

private:
  Error readLayout(StringRef Source, Type Element, uint64_t FileBytes);

  std::string Path;
  int Descriptor;
  bool IsWritten;
  llvm::sys::fs::UniqueID Identity;
  uint64_t HeaderBytes = 0;
  ArrayShape Shape;
  uint64_t Size = 0;
  llvm::AddressRanges Written;
};

} // namespace vyre

#endif // VYRE_DATA_PERSISTENTFILE_H
