// The target for data files. It goes by way of a file, whose name chooses the reader.

#include "Targets.h"

#include "vyre/Data/ArrayIO.h"
#include "vyre/Data/Print.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"

#include <vector>

namespace vyre::fuzz {
namespace {

struct ScratchFolder {
  ScratchFolder() {
    require(!llvm::sys::fs::createUniqueDirectory("vyre-fuzz", Path), "a folder can be made");
  }
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;
  ~ScratchFolder() { static_cast<void>(llvm::sys::fs::remove_directories(Path)); }

  llvm::SmallString<128> Path;
};

} // namespace

void fuzzArray(StringRef Bytes, StringRef Name) {
  static const ScratchFolder Folder;
  const std::string Prefix = compose("{}/", Folder.Path.str());
  {
    const std::string Path = Prefix + Name.split(':').first.str();
    // Some file systems wait for the disk when a file is written over.
    std::error_code Code = llvm::sys::fs::remove(Path);
    llvm::raw_fd_ostream File(Path, Code);
    require(!Code, "a file can be written");
    File << Bytes;
  }
  constexpr uint64_t MostPrinted = 1000;
  for (const Type Element : {Type::Bool, Type::U8, Type::I64, Type::BF16, Type::F32})
    if (const std::optional<Array> Data = accepted(readArray(Prefix + Name.str(), Element))) {
      require(Data->elementType() == Element &&
                  Data->bytes().size() == Data->size() * Element.bytes(),
              "the bytes fit the shape and the type");
      printArray(llvm::nulls(), *Data, MostPrinted);
    }
}

/// Mends the checksum of each chunk, or libpng would stop at the first change.
void fuzzPng(StringRef Bytes) {
  constexpr size_t SignatureBytes = 8;
  constexpr size_t Word = 4;
  std::vector<uint8_t> Mended(Bytes.bytes_begin(), Bytes.bytes_end());
  for (size_t At = SignatureBytes; At + Word <= Mended.size();) {
    const size_t Summed = Word + llvm::support::endian::read32be(&Mended[At]);
    At += Word + Summed + Word;
    if (At <= Mended.size())
      llvm::support::endian::write32be(
          &Mended[At - Word], llvm::crc32(ArrayRef(Mended).slice(At - Word - Summed, Summed)));
  }
  fuzzArray(llvm::toStringRef(Mended), "data.png");
}

} // namespace vyre::fuzz
