// Opens a source, and hands it to the reader of its format.

#include "vyre/Data/DataReader.h"

#include "Archive.h"
#include "Names.h"
#include "vyre/Support/Encoding.h"

#include "llvm/Support/FileSystem.h"

namespace vyre {

using namespace data;

struct data::OpenData {
  std::string Name;
  FileFormat Format;
  /// Text is decoded.
  SharedFile File;
  /// Null for other formats.
  std::unique_ptr<Archive> Members;
};

/// One file may be read in two formats.
static std::string keyOf(const DataFile &File) {
  return compose("{} {}", static_cast<int>(File.Format), File.Path);
}

static Expected<std::shared_ptr<OpenData>> interpret(OpenFile Opened, const DataFile &Named,
                                                     Type Element) {
  std::string Name = Opened.Contents->getBufferIdentifier().str();
  VYRE_TRY(const FileFormat Format, formatToRead(Named, Opened.Contents->getBuffer(), Element));
  if (isTable(Format) || Format == FileFormat::Json) {
    VYRE_TRY(Opened.Contents, decodeText(std::move(Opened.Contents)));
    if (Opened.Contents->getBuffer().contains('\0'))
      return badInput("the file has null bytes, so it is not text; save it as UTF-8, or name its "
                      "format with 'npy:' or 'raw:'");
  }
  const SharedFile File(std::move(Opened));
  std::unique_ptr<Archive> Members;
  if (isArchive(Format))
    VYRE_CHECK((Format == FileFormat::Npz ? openNpz : openSafetensors)(File).moveInto(Members));
  return std::make_shared<OpenData>(OpenData{std::move(Name), Format, File, std::move(Members)});
}

static Error notRecords(StringRef Struct, StringRef Field) {
  return badInput("this has no named fields for the struct '{}'; give a NumPy record array, an "
                  "archive or a table with a header, or give each field as in {}=...",
                  Struct, joinPath(Struct, Field));
}

static Expected<Array> decode(OpenData &Opened, const DataFile &Named, Request Wanted) {
  if (Opened.Members)
    return Opened.Members->read(Named.Member, Wanted);
  const std::string Field = joinPath(Named.Member, Wanted.Field);
  Wanted.Field = Field;
  const StringRef Bytes = Opened.File.bytes();
  const bool IsTsv = Opened.Format == FileFormat::Tsv;
  if (Opened.Format == FileFormat::Npy)
    return readNpy(Opened.File, Wanted);
  if (!Field.empty() && Named.FirstLine == Heading::NoHeader)
    return badInput("a table without a header has no column {}; remove 'noheader:'",
                    quoteName(Field));
  if (!Field.empty())
    return isTable(Opened.Format) ? readColumns(Bytes, Wanted, IsTsv, Named.FirstLine)
                                  : notRecords(Wanted.Whole, Field);
  // A comma in a .tsv file is a decimal comma, and must not split a number in two.
  if (isTable(Opened.Format))
    return readTable(Bytes, Wanted.Element, IsTsv ? ";\t" : ";\t,", Named.FirstLine);
  if (isImage(Opened.Format))
    return (Opened.Format == FileFormat::Png ? readPng : readJpeg)(Bytes, Wanted.Element);
  return Opened.Format == FileFormat::Json ? readJson(Bytes, Wanted.Element)
                                           : readRaw(Opened.File, Wanted);
}

Expected<std::shared_ptr<OpenData>> DataReader::open(const DataFile &File, Type Element) {
  std::shared_ptr<OpenData> &Kept = Files[keyOf(File)];
  if (Kept)
    return Kept;
  VYRE_TRY(OpenFile Opened, openFile(File.Path));
  const std::string Name = Opened.Contents->getBufferIdentifier().str();
  VYRE_CHECK(withContext(Name, interpret(std::move(Opened), File, Element).moveInto(Kept)));
  return Kept;
}

Expected<Array> DataReader::readFrom(const DataFile &File, const Request &Wanted) {
  VYRE_TRY(const std::shared_ptr<OpenData> Opened, open(File, Wanted.Element));
  // A file that is one array has nothing more to give, and would only take up memory.
  if (!Opened->Members && File.Member.empty() && Wanted.Field.empty())
    Files.erase(keyOf(File));
  return placed(Opened->Name, decode(*Opened, File, Wanted));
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

static Expected<DataFile> fileNamedBy(StringRef Source) {
  const DataFile File = identify(Source);
  if (File.Path.empty())
    return badInput("no file follows '{}'; add a path, or '-' for standard input", Source);
  const bool IsPath = File.Format != FileFormat::Unnamed || Source == "-" || Source.contains('/');
  if (!IsPath && !llvm::sys::fs::exists(Source))
    return unknownSource(Source, firstNonElement(Source).value_or(Source));
  return File;
}

static Expected<Array> readGenerated(StringRef Source, Type Element, Loading How) {
  VYRE_TRY(Array Data, generate(Source, Element));
  if (How == Loading::MayDefer && Data.size() * Element.bytes() >= LargeBytes)
    return Data;
  return Data.load();
}

Expected<Array> DataReader::read(StringRef Source, Type Element, Loading How) {
  if (isGenerator(Source))
    return placed(Source, readGenerated(Source, Element, How));
  if (isString(Source)) {
    const StringRef Text = Source.split(':').second;
    return asType(Array::view(Type::U8, Text.size(), llvm::MemoryBuffer::getMemBufferCopy(Text)),
                  Element);
  }
  if (!namesFile(Source))
    return parseLiteral(Source, Element);
  VYRE_TRY(const DataFile File, fileNamedBy(Source));
  return readFrom(File, {Element, How});
}

/// The shape of a generator counts records, so a vector adds its lanes.
static std::string generatorFor(StringRef Source, const Part &Field) {
  const auto [Name, Arguments] = Source.split(':');
  const auto [Shape, Last] = Arguments.split(':');
  const std::string Shaped =
      compose("{}:{}{}", Name, Shape, Field.Ty.isVector() ? compose("x{}", Field.Ty.lanes()) : "");
  if (uint64_t Seed = 0; Name == "random" && (Shape == Arguments || !Last.getAsInteger(10, Seed)))
    return compose("{}:{}", Shaped, Seed + Field.Position);
  return Shaped + Arguments.substr(Shape.size()).str();
}

Expected<Array> DataReader::readPart(StringRef Source, const Part &Wanted, Loading How) {
  if (isGenerator(Source))
    return read(generatorFor(Source, Wanted), Wanted.Ty.scalar(), How);
  if (!namesFile(Source))
    return withContext(quote(Source), notRecords(Wanted.Whole, Wanted.Path));
  VYRE_TRY(const DataFile File, fileNamedBy(Source));
  return readFrom(File, {Wanted.Ty.scalar(), How, Wanted.Path, Wanted.Whole, Wanted.Ty.lanes()});
}

Expected<bool> DataReader::holds(StringRef Archive, StringRef Name) {
  assert(namesArchive(Archive) && "only an archive has members");
  VYRE_TRY(const std::shared_ptr<OpenData> Opened, open(identify(Archive), Type::U8));
  return Opened->Members->holds(Name);
}

Expected<std::vector<std::string>> DataReader::namesIn(StringRef Archive) {
  assert(namesArchive(Archive) && "only an archive has members");
  VYRE_TRY(const std::shared_ptr<OpenData> Opened, open(identify(Archive), Type::U8));
  return Opened->Members->names().vec();
}

Expected<std::string> DataReader::describe(StringRef Archive) {
  assert(namesArchive(Archive) && "only an archive has members");
  VYRE_TRY(const std::shared_ptr<OpenData> Opened, open(identify(Archive), Type::U8));
  return Opened->Members->describe();
}

} // namespace vyre
