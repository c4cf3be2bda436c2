// Writes the records of PKWARE's APPNOTE, section 4.3. Members are stored, as numpy.savez() stores
// them. Every size has its zip64 form, so a small archive takes the same path as one past 4 GiB.

#include "Zip.h"

#include "llvm/Support/EndianStream.h"
#include "llvm/Support/raw_ostream.h"

#include <zlib.h>

namespace vyre::data {
namespace {

constexpr uint16_t Zip64Version = 45;

/// Keeps only the length and the checksum of what is written to it.
class ChecksumStream final : public raw_ostream {
public:
  ChecksumStream() : raw_ostream(/*unbuffered=*/true) {}

  uint32_t Checksum = 0;

private:
  void write_impl(const char *Bytes, size_t Count) override {
    Checksum = crc32_z(Checksum, reinterpret_cast<const Bytef *>(Bytes), Count);
    Size += Count;
  }
  uint64_t current_pos() const override { return Size; }

  uint64_t Size = 0;
};

} // namespace

template <typename... Ts>
static void putFields(raw_ostream &OS, Ts... Fields) {
  (llvm::support::endian::write(OS, Fields, llvm::endianness::little), ...);
}

/// What a local header and an entry of the directory have in common. The date is the format's
/// first, so equal results give equal files.
static void putSharedFields(raw_ostream &OS, StringRef Name, uint32_t Checksum,
                            uint16_t ExtraBytes) {
  constexpr uint16_t NameIsUtf8 = 1 << 11;
  constexpr uint16_t Stored = 0;
  constexpr uint32_t StartOf1980 = 0x00210000;
  putFields(OS, Zip64Version, NameIsUtf8, Stored, StartOf1980, Checksum, UINT32_MAX, UINT32_MAX,
            static_cast<uint16_t>(Name.size()), ExtraBytes);
}

Error ZipWriter::add(StringRef Name, FileWriter Write) {
  if (Name.size() > UINT16_MAX)
    return badInput("a name of {} bytes is too long for an archive; shorten it", Name.size());
  // The header comes first and a pipe cannot seek, so the contents are produced twice.
  ChecksumStream Measured;
  VYRE_CHECK(Write(Measured));
  const uint64_t Size = Measured.tell();

  llvm::raw_string_ostream Entry(Directory);
  putFields(Entry << ZipEntrySignature, Zip64Version);
  putSharedFields(Entry, Name, Measured.Checksum, 28);
  // No comment, the first disk and no attributes. The offset is in the extra block.
  putFields(Entry, uint16_t{0}, uint16_t{0}, uint16_t{0}, uint32_t{0}, UINT32_MAX);
  putFields(Entry << Name, Zip64Tag, uint16_t{24}, Size, Size, OS.tell() - Start);
  ++Count;

  putSharedFields(OS << ZipLocalSignature, Name, Measured.Checksum, 20);
  putFields(OS << Name, Zip64Tag, uint16_t{16}, Size, Size);
  return Write(OS);
}

void ZipWriter::finish() {
  constexpr uint64_t End64FieldBytes = 44;
  constexpr uint32_t Disk = 0;
  const uint64_t Offset = OS.tell() - Start;
  const uint64_t Size = Directory.size();
  putFields(OS << Directory << ZipEnd64Signature, End64FieldBytes, Zip64Version, Zip64Version, Disk,
            Disk, Count, Count, Size, Offset);
  putFields(OS << ZipLocator64Signature, Disk, Offset + Size, /*Disks=*/uint32_t{1});
  // The old end record only points to the one above, with all ones for each count and size.
  putFields(OS << ZipEndSignature, Disk, UINT32_MAX, UINT32_MAX, UINT32_MAX,
            /*CommentBytes=*/uint16_t{0});
}

} // namespace vyre::data
