// An entry is a file of a checksum and the contents, which a rename puts in place. The first digit
// of its key names one of 16 subfolders, so that making room looks at a sixteenth of the files.

#include "vyre/Support/DiskCache.h"
#include "vyre/Support/File.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <vector>

namespace vyre {

constexpr uint64_t SubfolderCount = 16;
/// What even the smallest file takes on a disk.
constexpr uint64_t DiskBlockBytes = 4096;
constexpr StringRef EntrySuffix = ".vyre-cache";

std::string cacheKeyOf(ArrayRef<StringRef> Parts) {
  llvm::BLAKE3 Hasher;
  for (const StringRef Part : Parts) {
    Hasher.update(compose("{}:", Part.size()));
    Hasher.update(Part);
  }
  return llvm::toHex(Hasher.final<20>(), /*LowerCase=*/true);
}

std::optional<std::string> DiskCache::defaultFolder() {
  llvm::SmallString<128> Path;
  // The XDG specification has an empty or relative XDG_CACHE_HOME ignored.
  if (!llvm::sys::path::cache_directory(Path) || !llvm::sys::path::is_absolute(Path)) {
    if (!llvm::sys::path::home_directory(Path) || !llvm::sys::path::is_absolute(Path))
      return std::nullopt;
    llvm::sys::path::append(Path, ".cache");
  }
  llvm::sys::path::append(Path, "vyre");
  return Path.str().str();
}

std::string DiskCache::pathOf(StringRef Key) const {
  return compose("{}/{}/{}{}", Folder, Key.front(), Key.drop_front(), EntrySuffix);
}

std::optional<std::string> DiskCache::find(StringRef Key) const {
  const std::string Path = pathOf(Key);
  // A mapped file that somebody truncates would end the process.
  const auto File =
      llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                  /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (!File)
    return std::nullopt;
  const auto [Checksum, Contents] = (*File)->getBuffer().split('\n');
  if (Checksum != cacheKeyOf({Key, Contents}))
    return std::nullopt;
  ::utimensat(AT_FDCWD, Path.c_str(), nullptr, 0);
  return Contents.str();
}

/// Touches only entries, since the folder may hold the user's own files.
static void shrinkFolder(StringRef Folder, uint64_t MaxBytes) {
  struct Found {
    llvm::sys::TimePoint<> Used;
    uint64_t Bytes;
    std::string Path;
  };
  std::vector<Found> Entries;
  std::error_code Code;
  for (llvm::sys::fs::directory_iterator Next(Folder, Code), End; !Code && Next != End;
       Next.increment(Code))
    if (const auto Status = Next->status(); Status && Next->path().ends_with(EntrySuffix))
      Entries.push_back({Status->getLastModificationTime(),
                         llvm::alignTo(Status->getSize(), DiskBlockBytes), Next->path()});
  llvm::sort(Entries, [](const Found &A, const Found &B) { return A.Used > B.Used; });
  uint64_t Total = 0;
  for (const Found &Entry : Entries)
    if ((Total += Entry.Bytes) > MaxBytes)
      llvm::sys::fs::remove(Entry.Path);
}

void DiskCache::store(StringRef Key, StringRef Contents) const {
  const std::string Path = pathOf(Key);
  const StringRef Subfolder = llvm::sys::path::parent_path(Path);
  // What is stored here runs on the device, so nobody else may write it.
  if (Contents.size() > MaxBytes / SubfolderCount ||
      llvm::sys::fs::create_directories(Subfolder, true, llvm::sys::fs::owner_all))
    return;
  llvm::consumeError(writeFile(Path, [&](raw_ostream &OS) {
    OS << cacheKeyOf({Key, Contents}) << '\n' << Contents;
    return Error::success();
  }));
  shrinkFolder(Subfolder, MaxBytes / SubfolderCount);
}

} // namespace vyre
