#include "vyre/Data/ArrayIO.h"

#include "DataFile.h"
#include "Element.h"
#include "Formats.h"
#include "vyre/Data/Print.h"
#include "vyre/Support/Encoding.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

namespace vyre {

using namespace data;

static Expected<Array> readText(std::unique_ptr<llvm::MemoryBuffer> Contents, const DataFile &File,
                                Type Element) {
  VYRE_TRY(const auto Decoded, decodeText(std::move(Contents)));
  const StringRef Text = Decoded->getBuffer();
  if (Text.contains('\0'))
    return badInput("the file has null bytes, so it is not text; save it as UTF-8, or name its "
                    "format with 'npy:' or 'raw:'");
  if (File.Format == FileFormat::Json)
    return readJson(Text, Element);
  // A comma in a .tsv file is a decimal comma, and must not split a number in two.
  return readTable(Text, Element, File.Format == FileFormat::Tsv ? ";\t" : ";\t,", File.FirstLine);
}

static Expected<Array> decode(std::unique_ptr<llvm::MemoryBuffer> Contents, const DataFile &File,
                              Type Element) {
  switch (File.Format) {
  case FileFormat::Npy:
    return readNpy(std::move(Contents), Element);
  case FileFormat::Npz:
    return readNpz(Contents->getBuffer(), File.Member, Element);
  case FileFormat::Png:
    return readPng(Contents->getBuffer(), Element);
  case FileFormat::Json:
  case FileFormat::Csv:
  case FileFormat::Tsv:
  case FileFormat::Text:
    return readText(std::move(Contents), File, Element);
  case FileFormat::Raw:
  case FileFormat::Unnamed:
    break;
  }
  return readRaw(std::move(Contents), Element);
}

/// Whether a file ends with its elements as they lie in a buffer, where their types agree.
static bool endsWithElements(FileFormat Format) {
  return Format == FileFormat::Npy || Format == FileFormat::Raw;
}

static Error unknownSource(StringRef Source, StringRef NonElement) {
  SmallVector<StringRef> Names = generatorNames();
  if (!Source.contains(':') && !llvm::is_contained(Names, Source))
    return badInput("{} is neither a file nor a literal, as {} is not a number; check the path, or "
                    "write a literal like 1,2,3",
                    quoteName(Source), quote(NonElement));
  if (!Source.contains(':'))
    return badInput("'{}' needs a shape; write one like {}:1000", Source, Source);
  Names.append(formatPrefixes());
  const StringRef Name = Source.split(':').first;
  return badInput("{} is not a file, and {} is neither a generator nor a format; {}",
                  quoteName(Source), quote(Name),
                  suggest(Name, Names, compose("use {}", quotedList(Names))));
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
  VYRE_CHECK(withContext(
      Name, formatToRead(File, Opened.Contents->getBuffer(), Element).moveInto(File.Format)));
  VYRE_TRY(Array Data, placed(Name, decode(std::move(Opened.Contents), File, Element)));
  if (!MayDefer || !Opened.ReadAt || !endsWithElements(File.Format) || !Data.isView())
    return Data;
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

bool namesFile(StringRef Source) { return !isGenerator(Source) && firstNonElement(Source); }

StringRef pathOf(StringRef Name) { return identify(Name).Path; }

bool readsStandardInput(StringRef Source) {
  const StringRef Path = pathOf(Source);
  return Path == "-" || Path == "/dev/stdin" || Path == "/dev/fd/0";
}

static Error encode(raw_ostream &OS, FileFormat Format, const Array &Data) {
  if ((endsWithElements(Format) || Format == FileFormat::Png) && OS.is_displayed())
    return badInput("binary data would garble the terminal; redirect it, or write 'text:-'");
  if (!endsWithElements(Format) && Data.isDeferred()) {
    VYRE_TRY(const Array Loaded, Data.load());
    return encode(OS, Format, Loaded);
  }
  switch (Format) {
  case FileFormat::Npy:
    return writeNpy(OS, Data);
  case FileFormat::Png:
    return writePng(OS, Data);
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
    return writeRaw(OS, Data);
  case FileFormat::Npz:
  case FileFormat::Unnamed:
    llvm_unreachable("formatToWrite() gives neither");
  }
  return Error::success();
}

Error checkDestination(StringRef Destination, Type Element) {
  return formatToWrite(identify(Destination), Element).takeError();
}

Error writeArray(OutputFiles &Files, StringRef Destination, const Array &Data) {
  const DataFile File = identify(Destination);
  VYRE_TRY(const FileFormat Format, formatToWrite(File, Data.elementType()));
  return Files.add(File.Path, [&](raw_ostream &OS) { return encode(OS, Format, Data); });
}

} // namespace vyre
