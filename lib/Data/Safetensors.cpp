// The safetensors format: the length of a header in eight bytes, the header as a JSON object with a
// dtype, a shape and a range of bytes for each tensor, and then those bytes with no gaps.

#include "Archive.h"
#include "Element.h"
#include "Native.h"
#include "vyre/Support/Json.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/EndianStream.h"

#include <array>
#include <utility>

namespace vyre::data {
namespace {

constexpr size_t HeaderLengthBytes = sizeof(uint64_t);
/// The format's own limit.
constexpr uint64_t LongestTensorHeader = 100'000'000;
constexpr StringRef MetadataKey = "__metadata__";

struct Tensor {
  std::string Dtype;
  ArrayShape Shape;
  /// Counted from the end of the header.
  uint64_t Begin = 0;
  uint64_t End = 0;
};

class TensorArchive final : public Archive {
public:
  explicit TensorArchive(SharedFile File) : File(std::move(File)) {}

  Error readHeader();

private:
  StringRef format() const override { return "safetensors"; }
  Expected<Array> readMember(size_t Index, const Request &Wanted) override;
  Error checkRanges() const;

  SharedFile File;
  uint64_t DataStart = 0;
  std::vector<Tensor> Tensors;
};

} // namespace

/// The format spells the types as vyre does, in capitals.
static std::string tensorDtypeOf(Type Element) { return StringRef(compose("{}", Element)).upper(); }

static Type tensorStorageOf(Type Element) { return Element.isBool() ? Type::U8 : Element; }

static std::optional<ArrayShape> wholeNumbersIn(const Json *List) {
  if (!List || List->kind() != Json::Kind::Array)
    return std::nullopt;
  ArrayShape Numbers;
  for (const Json &Item : List->items())
    if (Item.kind() != Json::Kind::Number || Item.text().getAsInteger(10, Numbers.emplace_back()))
      return std::nullopt;
  return Numbers;
}

static std::optional<Tensor> parseTensor(const Json &Entry) {
  const Json *Dtype = Entry.find("dtype");
  const std::optional<ArrayShape> Shape = wholeNumbersIn(Entry.find("shape"));
  const std::optional<ArrayShape> Range = wholeNumbersIn(Entry.find("data_offsets"));
  if (!Dtype || !Shape || !Range || Range->size() != 2 || Range->front() > Range->back())
    return std::nullopt;
  return Tensor{Dtype->text().str(), *Shape, Range->front(), Range->back()};
}

/// An f16 holds every number of both kinds.
static Expected<Array> widenFloat8(const Array &Codes, const llvm::fltSemantics &Kind) {
  std::array<Float16<10>, 256> Table = {};
  for (const auto [Code, Wide] : llvm::enumerate(Table))
    Wide = Float16<10>(llvm::APFloat(Kind, llvm::APInt(8, Code)).convertToDouble());
  VYRE_TRY(Array Widened, Array::allocate(Type::F16, Codes.shape()));
  std::byte *Elements = Widened.mutableBytes().data();
  for (const auto [Position, Code] : llvm::enumerate(Codes.bytes()))
    storeAt(Elements, Position, Table[std::to_integer<size_t>(Code)]);
  return Widened;
}

Error TensorArchive::checkRanges() const {
  std::vector<std::pair<uint64_t, uint64_t>> Ranges;
  Ranges.reserve(Tensors.size());
  for (const Tensor &Each : Tensors)
    Ranges.emplace_back(Each.Begin, Each.End);
  llvm::sort(Ranges);
  uint64_t Covered = 0;
  for (const auto &[Begin, End] : Ranges)
    if (std::exchange(Covered, End) != Begin)
      return badInput("the tensors overlap or leave a gap at byte {}; save the file again", Begin);
  const uint64_t Present = File.bytes().size() - DataStart;
  if (Covered != Present)
    return badInput("the tensors need {}, but the file has {} after its header; {}",
                    countOf(Covered, "byte"), Present,
                    Covered > Present ? "it is cut short, so fetch it again" : "save it again");
  return Error::success();
}

Error TensorArchive::readHeader() {
  const StringRef Bytes = File.bytes();
  if (Bytes.starts_with("version https://git-lfs"))
    return badInput("this is only a pointer of Git LFS; fetch the file with 'git lfs pull'");
  if (!Bytes.substr(HeaderLengthBytes).starts_with("{"))
    return notInFormat("safetensors");
  const uint64_t Length = llvm::support::endian::read64le(Bytes.data());
  if (Length > LongestTensorHeader)
    return badInput("the header claims {} bytes, and the limit is {}; save the file again", Length,
                    LongestTensorHeader);
  DataStart = HeaderLengthBytes + Length;
  if (DataStart > Bytes.size())
    return badInput("the file ends inside its header; it is cut short, so fetch it again");
  Json Header;
  VYRE_CHECK(withContext("the header",
                         Json::parse(Bytes.slice(HeaderLengthBytes, DataStart)).moveInto(Header)));
  for (const auto [Name, Entry] : llvm::zip(Header.keys(), Header.items())) {
    if (Name == MetadataKey)
      continue;
    std::optional<Tensor> Parsed = parseTensor(Entry);
    if (!Parsed)
      return badInput("the header has no valid 'dtype', 'shape' and 'data_offsets' for {}; save "
                      "the file again",
                      quoteName(Name));
    Names.push_back(Name);
    Tensors.push_back(std::move(*Parsed));
  }
  return checkRanges();
}

Expected<Array> TensorArchive::readMember(size_t Index, const Request &Wanted) {
  if (!Wanted.Field.empty())
    return badInput("a tensor has no fields, and {} is wanted; save a tensor for each field",
                    quoteName(Wanted.Field));
  const Tensor &Found = Tensors[Index];
  const bool IsComplex = Found.Dtype == "C64";
  const llvm::fltSemantics *Float8 = Found.Dtype == "F8_E4M3"   ? &llvm::APFloat::Float8E4M3FN()
                                     : Found.Dtype == "F8_E5M2" ? &llvm::APFloat::Float8E5M2()
                                                                : nullptr;
  const std::string Dtype = IsComplex ? "F32" : Float8 ? "U8" : Found.Dtype;
  const auto Scalars = Type::scalars();
  const auto Named =
      llvm::find_if(Scalars, [&](Type Each) { return tensorDtypeOf(Each) == Dtype; });
  if (Named == Scalars.end())
    return badInput("vyre has no type for the dtype {}; save the tensor as BF16 or F32, or view "
                    "its bytes as U8",
                    quote(Dtype));
  const Type Stored = tensorStorageOf(*Named);
  ArrayShape Shape = Found.Shape;
  if (IsComplex)
    Shape.push_back(2);
  VYRE_TRY(const uint64_t Count, countElements(Shape));
  if (Count * Stored.bytes() != Found.End - Found.Begin)
    return badInput("the shape {} needs {}, but the header gives it {}; save the file again",
                    describeShape(Shape), countOf(Count * Stored.bytes(), "byte"),
                    Found.End - Found.Begin);
  Array Data = File.arrayAt(DataStart + Found.Begin, Stored, Shape,
                            Float8 ? Loading::Eager : Wanted.loadingOf(Stored));
  if (Float8) {
    VYRE_TRY(Data, widenFloat8(Data, *Float8));
  }
  return asType(std::move(Data), Wanted.Element);
}

bool hasSafetensorsMagic(StringRef Contents) {
  return Contents.substr(HeaderLengthBytes).starts_with("{\"") &&
         llvm::support::endian::read64le(Contents.data()) <= LongestTensorHeader &&
         Contents.substr(HeaderLengthBytes, llvm::support::endian::read64le(Contents.data()))
             .contains("\"data_offsets\"");
}

Expected<std::unique_ptr<Archive>> openSafetensors(SharedFile File) {
  auto Opened = std::make_unique<TensorArchive>(std::move(File));
  VYRE_CHECK(Opened->readHeader());
  return Opened;
}

Error writeSafetensors(raw_ostream &OS, ArrayRef<NamedArray> Arrays) {
  // With the widest first and a padded header, each tensor is aligned for readers that map it.
  const auto WidthOf = [](const NamedArray &Each) {
    return tensorStorageOf(Each.Data->elementType()).bytes();
  };
  SmallVector<NamedArray> Ordered(Arrays);
  llvm::stable_sort(Ordered, [&](const NamedArray &Left, const NamedArray &Right) {
    return WidthOf(Left) > WidthOf(Right);
  });
  Json Header = Json::object();
  uint64_t End = 0;
  for (const NamedArray &Each : Ordered) {
    if (Each.Name == MetadataKey)
      return badInput("safetensors keeps the name '{}' for itself; rename the result", MetadataKey);
    const uint64_t Begin = std::exchange(End, End + Each.Data->size() * WidthOf(Each));
    Header.add(Each.Name, Json::object()
                              .add("dtype", tensorDtypeOf(Each.Data->elementType()))
                              .add("shape", Json::array(Each.Data->shape()))
                              .add("data_offsets", Json::array(ArrayShape{Begin, End})));
  }
  std::string Text;
  llvm::raw_string_ostream Printed(Text);
  Header.print(Printed, JsonStyle::Minified);
  Text.resize(llvm::alignTo(Text.size(), sizeof(uint64_t)), ' ');
  llvm::support::endian::write<uint64_t>(OS, Text.size(), llvm::endianness::little);
  OS << Text;
  for (const NamedArray &Each : Ordered)
    VYRE_CHECK(writeRawAs(OS, *Each.Data, tensorStorageOf(Each.Data->elementType())));
  return Error::success();
}

} // namespace vyre::data
