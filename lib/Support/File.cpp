// Reads a file, a pipe or a device to its end.

#include "vyre/Support/File.h"
#include "FileError.h"

#include "llvm/Support/FileSystem.h"

#include <algorithm>
#include <cstdlib>
#include <unistd.h>
#include <utility>

namespace vyre {

namespace fs = llvm::sys::fs;

namespace {

/// Grows by realloc(), which moves a large block without copying it, and which may fail.
class StreamBuffer final : public llvm::MemoryBuffer {
public:
  explicit StreamBuffer(StringRef Name) : Name(Name) {}
  ~StreamBuffer() override { std::free(Bytes); }

  Error fill(int Descriptor, uint64_t MostBytes);

  StringRef getBufferIdentifier() const override { return Name; }
  BufferKind getBufferKind() const override { return MemoryBuffer_Malloc; }

private:
  std::string Name;
  char *Bytes = nullptr;
};

} // namespace

Error cannotRead(StringRef Path, std::error_code Cause) {
  return badInput("{}: cannot read: {}", Path, describeFileError(Cause));
}

static Error readPart(int Descriptor, StringRef Path, uint64_t Offset,
                      MutableArrayRef<std::byte> Part) {
  while (!Part.empty()) {
    Expected<size_t> Count = fs::readNativeFileSlice(
        Descriptor, {reinterpret_cast<char *>(Part.data()), Part.size()}, Offset);
    if (!Count)
      return cannotRead(Path, llvm::errorToErrorCode(Count.takeError()));
    if (*Count == 0)
      return badInput("{}: the file shrank while it was read; run again once it is complete", Path);
    Part = Part.drop_front(*Count);
    Offset += *Count;
  }
  return Error::success();
}

Error StreamBuffer::fill(int Descriptor, uint64_t MostBytes) {
  constexpr uint64_t FirstCapacity = 64 << 10;
  for (uint64_t Size = 0, Capacity = 0; Size <= MostBytes;) {
    if (Size == Capacity) {
      Capacity = std::min(std::max(2 * Capacity, FirstCapacity), MostBytes + 1);
      auto *Grown = static_cast<char *>(std::realloc(Bytes, Capacity));
      if (!Grown)
        return cannotRun(
            "{}: the host has no memory for more than {} bytes of it; put the data in a file", Name,
            Size);
      Bytes = Grown;
    }
    Expected<size_t> Count = fs::readNativeFile(Descriptor, {Bytes + Size, Bytes + Capacity});
    if (!Count)
      return cannotRead(Name, llvm::errorToErrorCode(Count.takeError()));
    if (*Count == 0) {
      Bytes[Size] = '\0';
      init(Bytes, Bytes + Size, /*RequiresNullTerminator=*/true);
      return Error::success();
    }
    Size += *Count;
  }
  return badInput(
      "{}: the input goes on past the limit of {} MiB; check that it ends, or put it in a file",
      Name, MostBytes >> 20);
}

/// A stream may never end, as /dev/zero does not. Only a pipe of data has cause to be long.
static Expected<OpenFile> readStream(int Descriptor, StringRef Name, bool IsData) {
  constexpr uint64_t MostOtherBytes = uint64_t{256} << 20;
  const uint64_t HalfOfMemory = ::sysconf(_SC_PHYS_PAGES) / 2 * ::sysconf(_SC_PAGESIZE);
  fs::file_status Status;
  const bool IsDevice =
      !fs::status(Descriptor, Status) && Status.type() == fs::file_type::character_file;
  auto Contents = std::make_unique<StreamBuffer>(Name);
  VYRE_CHECK(Contents->fill(Descriptor, IsData && !IsDevice ? HalfOfMemory : MostOtherBytes));
  return OpenFile{std::move(Contents)};
}

static Expected<OpenFile> openAnyFile(StringRef Path, bool IsData) {
  if (Path == "-")
    return readStream(STDIN_FILENO, "<stdin>", IsData);
  int Descriptor = -1;
  if (const std::error_code Code = fs::openFileForRead(Path, Descriptor))
    return cannotRead(Path, Code);
  const std::shared_ptr<void> Closer(nullptr, [Descriptor](void *) { ::close(Descriptor); });
  fs::file_status Status;
  // The files of /proc claim to be empty.
  if (fs::status(Descriptor, Status) || !fs::is_regular_file(Status) || Status.getSize() == 0)
    return readStream(Descriptor, Path, IsData);
  const bool IsLarge = Status.getSize() >= LargeBytes;
  auto Contents =
      llvm::MemoryBuffer::getOpenFile(Descriptor, Path, /*FileSize=*/UINT64_MAX,
                                      /*RequiresNullTerminator=*/!IsLarge, /*IsVolatile=*/!IsLarge);
  if (!Contents)
    return cannotRead(Path, Contents.getError());
  OpenFile File = {std::move(*Contents)};
  if (IsLarge)
    File.ReadAt = [Descriptor, Closer, Name = Path.str()](uint64_t Offset,
                                                          MutableArrayRef<std::byte> Part) {
      return readPart(Descriptor, Name, Offset, Part);
    };
  return File;
}

Expected<OpenFile> openFile(StringRef Path) { return openAnyFile(Path, /*IsData=*/true); }

Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(StringRef Path) {
  VYRE_TRY(OpenFile File, openAnyFile(Path, /*IsData=*/false));
  return std::move(File.Contents);
}

} // namespace vyre
