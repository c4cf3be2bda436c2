#include "vyre/Data/PersistentFile.h"

#include "DataFile.h"
#include "Element.h"
#include "Formats.h"
#include "vyre/Data/ArrayIO.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <unistd.h>

namespace vyre {

using llvm::sys::RetryAfterSignal;
using llvm::sys::StrError;

Expected<std::unique_ptr<PersistentFile>> PersistentFile::open(StringRef Source, Type Element,
                                                               bool IsWritten) {
  const std::string Path = pathOf(Source).str();
  llvm::sys::fs::file_status Status;
  if (llvm::sys::fs::status(Path, Status) || !llvm::sys::fs::is_regular_file(Status))
    return badInput("{} is not a regular file, which 'persistent' memory must be; name a raw or "
                    ".npy file that exists{}",
                    data::quoteName(Source), IsWritten ? ", even an empty one" : "");
  const int Descriptor = ::open(Path.c_str(), (IsWritten ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  if (Descriptor < 0)
    return badInput("{}: cannot open for {}: {}", Path,
                    IsWritten ? "writing, which the program does" : "reading", StrError());
  auto Self = std::make_unique<PersistentFile>(Path, Descriptor, IsWritten);
  Self->Identity = Status.getUniqueID();
  VYRE_CHECK(withContext(Path, Self->readLayout(Source, Element, Status.getSize())));
  return Self;
}

PersistentFile::~PersistentFile() { ::close(Descriptor); }

Error PersistentFile::readLayout(StringRef Source, Type Element, uint64_t FileBytes) {
  constexpr uint64_t LongestHeader = 128 << 10;
  std::string Start(std::min(FileBytes, LongestHeader), '\0');
  VYRE_CHECK(read(0, {reinterpret_cast<std::byte *>(Start.data()), Start.size()}));
  VYRE_TRY(const data::FileFormat Format,
           data::formatToRead(data::identify(Source), Start, Element));
  if (Format == data::FileFormat::Raw) {
    Size = llvm::divideCeil(FileBytes, Element.bytes());
    Shape = {Size};
    return Error::success();
  }
  if (Format != data::FileFormat::Npy)
    return badInput(
        "a 'persistent' file is not parsed; convert it to .npy, or write 'raw:{}' for its bytes",
        Path);
  StringRef Elements = Start;
  VYRE_TRY(Shape, data::takeHeaderInPlace(Elements, Element));
  HeaderBytes = Start.size() - Elements.size();
  Size = 1;
  for (const uint64_t Extent : Shape)
    Size = llvm::SaturatingMultiply(Size, Extent);
  if (Size > MostBytes / Element.bytes() || FileBytes - HeaderBytes > Size * Element.bytes())
    return badInput("the shape {} does not suit the {} after the header; save the array again, to "
                    "a file of its own",
                    describeShape(Shape), countOf(FileBytes - HeaderBytes, "byte"));
  return Error::success();
}

Error PersistentFile::read(uint64_t Offset, MutableArrayRef<std::byte> Bytes) const {
  for (Offset += HeaderBytes; !Bytes.empty();) {
    const ssize_t Count = RetryAfterSignal(-1, ::pread, Descriptor, Bytes.data(), Bytes.size(),
                                           static_cast<off_t>(Offset));
    if (Count < 0)
      return cannotRun("{}: cannot read at byte {}: {}", Path, Offset, StrError());
    if (Count == 0)
      break;
    Offset += Count;
    Bytes = Bytes.drop_front(Count);
  }
  std::ranges::fill(Bytes, std::byte{0});
  return Error::success();
}

Error PersistentFile::write(uint64_t Offset, ArrayRef<std::byte> Bytes) {
  for (Offset += HeaderBytes; !Bytes.empty();) {
    const ssize_t Count = RetryAfterSignal(-1, ::pwrite, Descriptor, Bytes.data(), Bytes.size(),
                                           static_cast<off_t>(Offset));
    if (Count <= 0)
      return cannotRun("{}: cannot write at byte {}: {}", Path, Offset,
                       StrError(Count < 0 ? errno : EIO));
    Written.insert({Offset, Offset + Count});
    Offset += Count;
    Bytes = Bytes.drop_front(Count);
  }
  return Error::success();
}

Error PersistentFile::finishWriting() const {
  // Closing any descriptor of a file sends its pending writes.
  if (!Written.empty() && ::close(::dup(Descriptor)) != 0)
    return cannotRun("{}: some of what was written did not reach the disk: {}", Path, StrError());
  return Error::success();
}

std::string PersistentFile::describeWritten() const {
  if (Written.empty())
    return compose("'{}' is unchanged", Path);
  SmallVector<std::string> Ranges;
  for (const llvm::AddressRange &Range : Written)
    Ranges.push_back(compose("{}..{}", Range.start(), Range.end()));
  return compose("bytes {} of '{}' were written", llvm::join(Ranges, ", "), Path);
}

} // namespace vyre
