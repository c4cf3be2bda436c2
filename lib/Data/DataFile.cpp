#include "DataFile.h"

#include "Formats.h"
#include "Zip.h"
#include "vyre/Support/Encoding.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Path.h"

#include <array>

namespace vyre::data {
namespace {

struct FormatName {
  StringRef Name;
  FileFormat Format;
};

constexpr auto Prefixes = std::to_array<FormatName>({
    {"npy", FileFormat::Npy},
    {"npz", FileFormat::Npz},
    {"png", FileFormat::Png},
    {"json", FileFormat::Json},
    {"text", FileFormat::Text},
    {"raw", FileFormat::Raw},
});

constexpr auto Extensions = std::to_array<FormatName>({
    {".npy", FileFormat::Npy},
    {".npz", FileFormat::Npz},
    {".png", FileFormat::Png},
    {".json", FileFormat::Json},
    {".csv", FileFormat::Csv},
    {".tsv", FileFormat::Tsv},
    {".txt", FileFormat::Text},
});

/// Files whose bytes would pass for raw elements, though that is hardly ever what is meant.
struct ForeignFormat {
  StringRef Extensions;
  StringRef What;
  StringRef Fix;
};

constexpr auto ForeignFormats = std::to_array<ForeignFormat>({
    {".gz .bz2 .xz .zst .zip .tar .7z", "an archive", "use an unpacked file"},
    {".jpg .jpeg .gif .bmp .tif .tiff .webp .pgm .ppm", "an image other than PNG", "use .png"},
    {".xlsx .xls .ods", "a spreadsheet", "use .csv"},
    {".h5 .hdf5 .nc .mat .parquet .pkl .pt .safetensors .wav", "another program's format",
     "use .npy"},
});

} // namespace

static bool hasExtension(StringRef Path, StringRef Extension) {
  return llvm::sys::path::extension(Path).equals_insensitive(Extension);
}

/// The extension still tells which separators the table may have.
static DataFile tableWith(Heading FirstLine, StringRef Path) {
  return {Path, hasExtension(Path, ".tsv") ? FileFormat::Tsv : FileFormat::Text, {}, FirstLine};
}

DataFile identify(StringRef Name) {
  if (Name.consume_front("header:"))
    return tableWith(Heading::Header, Name);
  if (Name.consume_front("noheader:"))
    return tableWith(Heading::NoHeader, Name);
  constexpr StringRef BeforeMember = ".npz:";
  DataFile File = {Name, FileFormat::Unnamed};
  for (const auto &[Prefix, Format] : Prefixes)
    if (StringRef Path = Name; Path.consume_front(Prefix) && Path.consume_front(":"))
      File = {Path, Format};
  if (File.Format != FileFormat::Unnamed && File.Format != FileFormat::Npz)
    return File;
  if (const size_t At = File.Path.find_insensitive(BeforeMember); At != StringRef::npos)
    return {File.Path.take_front(At + BeforeMember.size() - 1), FileFormat::Npz,
            File.Path.drop_front(At + BeforeMember.size())};
  if (File.Format == FileFormat::Npz) {
    const auto [Path, Member] = File.Path.rsplit(':');
    return {Path, FileFormat::Npz, Member};
  }
  for (const auto &[Extension, Format] : Extensions)
    if (hasExtension(Name, Extension))
      return {Name, Format};
  return File;
}

SmallVector<StringRef> formatPrefixes() {
  return llvm::map_to_vector(Prefixes, [](const FormatName &Prefix) { return Prefix.Name; });
}

static Error checkNotForeign(StringRef Path) {
  for (const ForeignFormat &Foreign : ForeignFormats)
    for (const StringRef Extension : llvm::split(Foreign.Extensions, ' '))
      if (hasExtension(Path, Extension))
        return badInput("{} names {}; {}, or write 'raw:{}' for bare bytes", Extension,
                        Foreign.What, Foreign.Fix, Path);
  return Error::success();
}

static bool looksLikeText(StringRef Contents, Type Element) {
  constexpr size_t SampleBytes = 4096;
  std::string Decoded;
  if (llvm::errorToBool(TextDecoder().decode(Contents.take_front(SampleBytes), false, Decoded)))
    return false;
  const StringRef Text = Decoded;
  if (llvm::none_of(Text, llvm::isDigit))
    return false;
  // Bytes may well be the characters of a text, and small 16-bit numbers look like UTF-16.
  const bool IsUtf16 = !Contents.contains(Text);
  if (Element.bytes() == 1 || (Element.bytes() == 2 && IsUtf16))
    return Text.find_first_not_of("0123456789+-.eE,;[] \t\r\n") == StringRef::npos;
  const auto IsControl = [](char Byte) {
    return llvm::isASCII(Byte) && !llvm::isPrint(Byte) && !llvm::isSpace(Byte);
  };
  const StringRef WholeLines = Text.rsplit('\n').first;
  const llvm::UTF8 *Unchecked = WholeLines.bytes_begin();
  return llvm::none_of(Text, IsControl) &&
         llvm::isLegalUTF8String(&Unchecked, WholeLines.bytes_end());
}

Expected<FileFormat> formatToRead(const DataFile &File, StringRef Start, Type Element) {
  if (File.Format != FileFormat::Unnamed)
    return File.Format;
  if (hasNpyMagic(Start))
    return FileFormat::Npy;
  if (hasExtension(File.Path, ".bin") || hasExtension(File.Path, ".raw"))
    return FileFormat::Raw;
  VYRE_CHECK(checkNotForeign(File.Path));
  if (hasPngMagic(Start))
    return FileFormat::Png;
  if (hasZipMagic(Start))
    return FileFormat::Npz;
  if (looksLikeText(Start, Element))
    return badInput("this looks like text, but its name gives no format; write 'text:{}', "
                    "'json:{}' or 'raw:{}'",
                    File.Path, File.Path, File.Path);
  return FileFormat::Raw;
}

Expected<FileFormat> formatToWrite(const DataFile &File, Type Element) {
  if (File.FirstLine != Heading::Unstated)
    return badInput("tables are written without a header; remove the prefix");
  if (File.Format == FileFormat::Npz)
    return badInput(".npz files are only read; write each result to a .npy file");
  if (File.Format == FileFormat::Png && Element != Type::U8 && Element != Type::U16)
    return badInput("a PNG file holds u8 or u16, not {}; convert the result in the kernel, or "
                    "write a .npy file",
                    Element);
  if (File.Format != FileFormat::Unnamed)
    return File.Format;
  VYRE_CHECK(checkNotForeign(File.Path));
  return FileFormat::Raw;
}

} // namespace vyre::data
