#include "DataFile.h"

#include "Archive.h"
#include "Element.h"
#include "Formats.h"
#include "Zip.h"
#include "vyre/Support/Encoding.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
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
    {"safetensors", FileFormat::Safetensors},
    {"png", FileFormat::Png},
    {"jpeg", FileFormat::Jpeg},
    {"jpg", FileFormat::Jpeg},
    {"json", FileFormat::Json},
    {"csv", FileFormat::Csv},
    {"text", FileFormat::Text},
    {"raw", FileFormat::Raw},
});

constexpr auto Extensions = std::to_array<FormatName>({
    {".npy", FileFormat::Npy},
    {".npz", FileFormat::Npz},
    {".safetensors", FileFormat::Safetensors},
    {".png", FileFormat::Png},
    {".jpg", FileFormat::Jpeg},
    {".jpeg", FileFormat::Jpeg},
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
    {".gif .bmp .tif .tiff .webp .pgm .ppm", "an image other than PNG or JPEG", "use .png"},
    {".xlsx .xls .ods", "a spreadsheet", "use .csv"},
    {".h5 .hdf5 .nc .mat .parquet .pkl .pt .wav", "another program's format", "use .npy"},
});

} // namespace

static bool hasExtension(StringRef Path, StringRef Extension) {
  return llvm::sys::path::extension(Path).equals_insensitive(Extension);
}

static FileFormat formatOfExtension(StringRef Path) {
  for (const auto &[Extension, Format] : Extensions)
    if (hasExtension(Path, Extension))
      return Format;
  return FileFormat::Unnamed;
}

static bool hasMembers(FileFormat Format) {
  return isArchive(Format) || isTable(Format) || Format == FileFormat::Npy;
}

/// Where the path ends and a colon starts the name of a member. Both may have colons of their own.
static size_t findMember(StringRef Name, FileFormat Stated) {
  for (size_t At = Name.find(':'); At != StringRef::npos; At = Name.find(':', At + 1)) {
    const StringRef Path = Name.take_front(At);
    const bool IsStream = Path == "-" || Path == "/dev/stdin" || Path.starts_with("/dev/fd/");
    if (hasMembers(formatOfExtension(Path)) || (IsStream && Stated != FileFormat::Unnamed))
      return At;
  }
  const bool TakesAnyPath = isArchive(Stated) || Stated == FileFormat::Csv;
  return TakesAnyPath && formatOfExtension(Name) != Stated ? Name.rfind(':') : StringRef::npos;
}

DataFile identify(StringRef Name) {
  DataFile File = {Name, FileFormat::Unnamed};
  if (Name.consume_front("header:"))
    File = {Name, FileFormat::Text, {}, Heading::Header};
  else if (Name.consume_front("noheader:"))
    File = {Name, FileFormat::Text, {}, Heading::NoHeader};
  else
    for (const auto &[Prefix, Format] : Prefixes)
      if (StringRef Path = Name; Path.consume_front(Prefix) && Path.consume_front(":"))
        File = {Path, Format};
  if (File.Format == FileFormat::Unnamed || hasMembers(File.Format)) {
    const size_t At = findMember(File.Path, File.Format);
    if (At != StringRef::npos && !llvm::sys::fs::exists(File.Path)) {
      File.Member = File.Path.drop_front(At + 1);
      File.Path = File.Path.take_front(At);
    }
  }
  // Under `header:` the extension still tells which separators the table may have.
  const FileFormat Implied = formatOfExtension(File.Path);
  if (File.Format == FileFormat::Unnamed ||
      (File.FirstLine != Heading::Unstated && Implied == FileFormat::Tsv))
    File.Format = Implied;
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
  // UTF-16 without its mark is not read, and must not pass for raw data either.
  const size_t Null = Contents.take_front(2).find('\0');
  const std::string Sample = (Null == 0   ? "\xFE\xFF"
                              : Null == 1 ? "\xFF\xFE"
                                          : "") +
                             Contents.take_front(SampleBytes).str();
  std::string Decoded;
  if (llvm::errorToBool(TextDecoder().decode(Sample, false, Decoded)))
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
  // Images from the web often have the other's extension.
  if (isImage(File.Format) && (hasPngMagic(Start) || hasJpegMagic(Start)))
    return hasPngMagic(Start) ? FileFormat::Png : FileFormat::Jpeg;
  if (File.Format != FileFormat::Unnamed)
    return File.Format;
  if (hasNpyMagic(Start))
    return FileFormat::Npy;
  if (hasExtension(File.Path, ".bin") || hasExtension(File.Path, ".raw"))
    return FileFormat::Raw;
  VYRE_CHECK(checkNotForeign(File.Path));
  if (hasPngMagic(Start))
    return FileFormat::Png;
  if (hasJpegMagic(Start))
    return FileFormat::Jpeg;
  if (hasSafetensorsMagic(Start))
    return FileFormat::Safetensors;
  if (hasZipMagic(Start))
    return FileFormat::Npz;
  if (looksLikeText(Start, Element))
    return badInput("this looks like text, but its name gives no format; write 'text:{}', "
                    "'json:{}' or 'raw:{}'",
                    File.Path, File.Path, File.Path);
  return FileFormat::Raw;
}

static Error checkNamesWholeFile(const DataFile &File) {
  if (File.FirstLine != Heading::Unstated)
    return badInput("tables are written without a header; remove the prefix");
  if (!File.Member.empty())
    return badInput("a file is written whole, so {} cannot be changed alone; name only a file",
                    quoteName(File.Member));
  return Error::success();
}

Expected<FileFormat> formatForRecords(const DataFile &File) {
  VYRE_CHECK(checkNamesWholeFile(File));
  if (!hasMembers(File.Format))
    return badInput("the format has no named fields; write a struct to a .npy, .npz, .safetensors "
                    "or .csv file, or name one of its fields");
  return File.Format;
}

Expected<FileFormat> formatToWrite(const DataFile &File, Type Element) {
  VYRE_CHECK(checkNamesWholeFile(File));
  if (File.Format == FileFormat::Jpeg && Element != Type::U8)
    return badInput("a JPEG file holds u8, not {}; convert the result in the kernel, or write a "
                    ".npy file",
                    Element);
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
