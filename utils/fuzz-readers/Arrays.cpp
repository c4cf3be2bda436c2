// The target for data files. It goes by way of a file, whose name chooses the reader.

#include "Targets.h"

#include "vyre/Data/ArrayIO.h"
#include "vyre/Data/DataReader.h"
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

/// Returns the source that names the file.
static std::string saveAs(StringRef Bytes, StringRef Name) {
  static const ScratchFolder Folder;
  const std::string Prefix = compose("{}/", Folder.Path.str());
  const std::string Path = Prefix + Name.split(':').first.str();
  // Some file systems wait for the disk when a file is written over.
  std::error_code Code = llvm::sys::fs::remove(Path);
  llvm::raw_fd_ostream File(Path, Code);
  require(!Code, "a file can be written");
  File << Bytes;
  return Prefix + Name.str();
}

static void checkArray(Expected<Array> Read, Type Wanted) {
  constexpr uint64_t MostPrinted = 1000;
  const std::optional<Array> Data = accepted(std::move(Read));
  if (!Data)
    return;
  const Type Element = Wanted.scalar();
  require(Data->elementType() == Element && Data->bytes().size() == Data->size() * Element.bytes(),
          "the bytes fit the shape and the type");
  require(!Wanted.isVector() || Data->shape().back() == Wanted.lanes(), "a vector has its lanes");
  printArray(llvm::nulls(), *Data, MostPrinted);
}

void fuzzArray(StringRef Bytes, StringRef Name) {
  const std::string Source = saveAs(Bytes, Name);
  for (const Type Element : {Type::Bool, Type::U8, Type::I64, Type::BF16, Type::F32})
    checkArray(readArray(Source, Element), Element);
}

void fuzzRecords(StringRef Bytes, StringRef Name) {
  const std::string Source = saveAs(Bytes, Name);
  DataReader Reader;
  for (const Part &Field : {Part{"p", "x", Type::F32}, Part{"p", "a.b", Type::I64},
                            Part{"p", "v", Type(Type::F32).withLanes(2)}})
    checkArray(Reader.readPart(Source, Field, Loading::Eager), Field.Ty);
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
