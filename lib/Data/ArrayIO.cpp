#include "vyre/Data/ArrayIO.h"

#include "Element.h"
#include "Formats.h"
#include "vyre/Data/Print.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <array>

namespace vyre {

using namespace data;

namespace {

/// `Unnamed` is raw, unless the contents say otherwise.
enum class FileFormat : uint8_t { Npy, Json, Csv, Tsv, Text, Raw, Unnamed };

struct FormatName {
  StringRef Name;
  FileFormat Format;
};

constexpr std::array<FormatName, 4> Prefixes = {{
    {"npy", FileFormat::Npy},
    {"json", FileFormat::Json},
    {"text", FileFormat::Text},
    {"raw", FileFormat::Raw},
}};

constexpr std::array<FormatName, 5> Extensions = {{
    {".npy", FileFormat::Npy},
    {".json", FileFormat::Json},
    {".csv", FileFormat::Csv},
    {".tsv", FileFormat::Tsv},
    {".txt", FileFormat::Text},
}};

struct DataFile {
  StringRef Path;
  FileFormat Format;
};

} // namespace

static bool hasExtension(StringRef Path, StringRef Extension) {
  return llvm::sys::path::extension(Path).equals_insensitive(Extension);
}

static DataFile identify(StringRef Name) {
  for (const auto &[Prefix, Format] : Prefixes)
    if (StringRef Path = Name; Path.consume_front(Prefix) && Path.consume_front(":"))
      return {Path, Format};
  for (const auto &[Extension, Format] : Extensions)
    if (hasExtension(Name, Extension))
      return {Name, Format};
  return {Name, FileFormat::Unnamed};
}

/// Bytes may well be the characters of a text. Wider elements hardly ever all are.
static bool looksLikeText(StringRef Contents, Type Element) {
  const StringRef Start = Contents.take_front(4096);
  if (Start.find_first_of("0123456789") == StringRef::npos)
    return false;
  if (Element.bytes() == 1)
    return Contents.find_first_not_of("0123456789+-.eE,[] \t\r\n") == StringRef::npos;
  return llvm::all_of(Start, [](char Byte) { return llvm::isPrint(Byte) || llvm::isSpace(Byte); });
}

/// Refuses a file that is raw only for want of a better guess, where that guess is surely wrong.
static Error checkIsRaw(StringRef Path, StringRef Contents, Type Element) {
  if (hasExtension(Path, ".bin") || hasExtension(Path, ".raw"))
    return Error::success();
  if (hasExtension(Path, ".npz") || hasExtension(Path, ".gz"))
    return badInput("this is an archive; unpack it, or write 'raw:{}' for its bytes", Path);
  if (looksLikeText(Contents, Element))
    return badInput("this looks like text, but its name gives no format; write 'text:{}', "
                    "'json:{}' or 'raw:{}'",
                    Path, Path, Path);
  return Error::success();
}

static Expected<Array> readText(StringRef Text, FileFormat Format, Type Element) {
  if (Text.starts_with("\xFF\xFE") || Text.starts_with("\xFE\xFF"))
    return badInput("the text is UTF-16; convert it, as with 'iconv -f UTF-16 -t UTF-8'");
  if (Text.contains('\0'))
    return badInput("the file has null bytes, so it is not UTF-8 text; convert it, or name its "
                    "format with 'npy:' or 'raw:'");
  if (Format == FileFormat::Json)
    return readJson(Text, Element);
  // A comma in a .tsv file is a decimal comma, and must not split a number in two.
  return readTable(Text, Element, Format == FileFormat::Tsv ? "\t" : ",\t");
}

static Expected<Array> decode(std::unique_ptr<llvm::MemoryBuffer> Contents, DataFile File,
                              Type Element) {
  const bool IsUnnamed = File.Format == FileFormat::Unnamed;
  if (File.Format == FileFormat::Npy || (IsUnnamed && hasNpyMagic(Contents->getBuffer())))
    return readNpy(std::move(Contents), Element);
  if (IsUnnamed)
    VYRE_CHECK(checkIsRaw(File.Path, Contents->getBuffer(), Element));
  if (IsUnnamed || File.Format == FileFormat::Raw)
    return readRaw(std::move(Contents), Element);
  return readText(Contents->getBuffer(), File.Format, Element);
}

Expected<bool> data::isNpyOrElseRaw(StringRef Source, StringRef Start, Type Element) {
  const DataFile File = identify(Source);
  if (File.Format == FileFormat::Npy || File.Format == FileFormat::Raw)
    return File.Format == FileFormat::Npy;
  if (File.Format != FileFormat::Unnamed)
    return badInput(
        "a 'persistent' file is not parsed; convert it to .npy, or write 'raw:{}' for its bytes",
        File.Path);
  if (hasNpyMagic(Start))
    return true;
  VYRE_CHECK(checkIsRaw(File.Path, Start, Element));
  return false;
}

static Expected<Array> placed(StringRef Place, Expected<Array> Result) {
  if (!Result)
    return withContext(Place, Result.takeError());
  return Result;
}

static Error unknownSource(StringRef Source, StringRef NonElement) {
  SmallVector<StringRef> Names = generatorNames();
  if (!Source.contains(':') && !llvm::is_contained(Names, Source))
    return badInput("{} is neither a file nor a literal, as {} is not a number; check the path, or "
                    "write a literal like 1,2,3",
                    quote(Source), quote(NonElement));
  if (!Source.contains(':'))
    return badInput("'{}' needs a shape; write one like {}:1000", Source, Source);
  for (const FormatName &Prefix : Prefixes)
    Names.push_back(Prefix.Name);
  const StringRef Name = Source.split(':').first;
  return badInput("{} is not a file, and {} is neither a generator nor a format; {}", quote(Source),
                  quote(Name), suggest(Name, Names, compose("use {}", quotedList(Names))));
}

static Expected<Array> readGenerated(StringRef Source, Type Element, bool MayDefer) {
  VYRE_TRY(Array Data, generate(Source, Element));
  if (MayDefer && Data.size() * Element.bytes() >= LargeBytes)
    return Data;
  return Data.load();
}

static Expected<Array> readDataFile(DataFile File, Type Element, bool MayDefer) {
  VYRE_TRY(OpenFile Opened, openFile(File.Path));
  const std::string Name = Opened.Contents->getBufferIdentifier().str();
  const uint64_t FileBytes = Opened.Contents->getBufferSize();
  VYRE_TRY(Array Data, placed(Name, decode(std::move(Opened.Contents), File, Element)));
  if (!MayDefer || !Opened.ReadAt || !Data.isView())
    return Data;
  // A view is the end of its file.
  const uint64_t Header = FileBytes - Data.bytes().size();
  const auto ReadPiece = [ReadAt = Opened.ReadAt, Header](uint64_t Offset,
                                                          MutableArrayRef<std::byte> Piece) {
    return ReadAt(Header + Offset, Piece);
  };
  return Array::deferred(Element, Data.shape(), ReadPiece, ProducerThreads);
}

static Expected<Array> readSource(StringRef Source, Type Element, bool MayDefer) {
  if (isGenerator(Source))
    return placed(Source, readGenerated(Source, Element, MayDefer));
  const std::optional<StringRef> NonElement = firstNonElement(Source);
  if (!NonElement)
    return parseLiteral(Source, Element);

  const DataFile File = identify(Source);
  if (File.Path.empty())
    return badInput("no file follows '{}'; add a path, or '-' for standard input", Source);
  const bool IsPath = File.Format != FileFormat::Unnamed || Source == "-" || Source.contains('/');
  if (!IsPath && !llvm::sys::fs::exists(Source))
    return unknownSource(Source, *NonElement);
  return readDataFile(File, Element, MayDefer);
}

Expected<Array> readArray(StringRef Source, Type Element) {
  return readSource(Source, Element, /*MayDefer=*/false);
}

Expected<Array> openArray(StringRef Source, Type Element) {
  return readSource(Source, Element, /*MayDefer=*/true);
}

StringRef pathOf(StringRef Name) { return identify(Name).Path; }

bool readsStandardInput(StringRef Source) {
  const StringRef Path = pathOf(Source);
  return Path == "-" || Path == "/dev/stdin" || Path == "/dev/fd/0";
}

static Error encode(raw_ostream &OS, FileFormat Format, const Array &Data) {
  const bool IsBinary =
      Format == FileFormat::Npy || Format == FileFormat::Raw || Format == FileFormat::Unnamed;
  if (IsBinary && OS.is_displayed())
    return badInput("binary data would garble the terminal; redirect it, or write 'text:-'");
  if (!IsBinary && Data.isDeferred()) {
    VYRE_TRY(const Array Loaded, Data.load());
    return encode(OS, Format, Loaded);
  }
  switch (Format) {
  case FileFormat::Npy:
    return writeNpy(OS, Data);
  case FileFormat::Json:
    printArrayAsJson(OS, Data);
    OS << '\n';
    break;
  case FileFormat::Csv:
    writeTable(OS, Data, ',');
    break;
  case FileFormat::Tsv:
    writeTable(OS, Data, '\t');
    break;
  case FileFormat::Text:
    writeTable(OS, Data, ' ');
    break;
  case FileFormat::Raw:
  case FileFormat::Unnamed:
    return writeRaw(OS, Data);
  }
  return Error::success();
}

Error writeArray(OutputFiles &Files, StringRef Destination, const Array &Data) {
  const DataFile File = identify(Destination);
  return Files.add(File.Path, [&](raw_ostream &OS) { return encode(OS, File.Format, Data); });
}

} // namespace vyre
