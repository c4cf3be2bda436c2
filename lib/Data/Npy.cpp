// NumPy's .npy format: a magic string, a version, the length of a header, the header as a Python
// dictionary, and the elements.

#include "Element.h"
#include "Formats.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <utility>

namespace vyre::data {
namespace {

constexpr StringRef Magic = "\x93NUMPY";
constexpr size_t VersionBytes = 2;

struct Header {
  Type Stored;
  bool IsBigEndian = false;
  bool IsFortranOrder = false;
  /// Then the shape ends with one more dimension than the file says, for the two parts.
  bool IsComplex = false;
  ArrayShape Shape;
};

/// Reads `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`, with the keys in any order.
class HeaderParser {
public:
  explicit HeaderParser(StringRef Text) : Rest(Text) {}

  Expected<Header> parse();

private:
  bool consume(StringRef Token) {
    Rest = Rest.ltrim();
    return Rest.consume_front(Token);
  }

  StringRef takeString();
  Error parseEntry(StringRef Key);
  Error parseDtype();
  Error parseShape();
  Error malformed() const {
    return badInput("the .npy header is malformed at {}; save the array again",
                    quote(Rest.trim().take_front(20)));
  }

  StringRef Rest;
  Header Parsed;
};

} // namespace

/// The dtype, less its byte order, of a type other than bf16.
static std::string dtypeOf(Type T) {
  if (T.isBool())
    return "b1";
  if (T.isFloat())
    return compose("f{}", T.bytes());
  return compose("{}{}", T.isSigned() ? 'i' : 'u', T.bytes());
}

/// The type that holds an element in the file.
static Type storedType(Type T) {
  if (T.isBool())
    return Type::U8;
  return T == Type::BF16 ? Type::F32 : T;
}

/// The empty string where none follows.
StringRef HeaderParser::takeString() {
  for (const StringRef Quote : {"'", "\""}) {
    if (consume(Quote)) {
      const auto [Text, After] = Rest.split(Quote);
      Rest = After;
      return Text;
    }
  }
  return {};
}

Error HeaderParser::parseDtype() {
  if (consume("["))
    return badInput("the array has a structured dtype; save each field as an array of its own");
  const StringRef Dtype = takeString();
  Parsed.IsBigEndian = Dtype.starts_with(">");
  StringRef Code = Dtype.ltrim("<>|=");
  if (Code == "f12" || Code == "f16" || Code == "c24" || Code == "c32")
    return badInput("the dtype {} is a long double, whose layout depends on the machine that saved "
                    "it; convert the array to 64-bit floats with astype()",
                    quote(Dtype));
  // NumPy has no bfloat16, and saves that of ml_dtypes as two untyped bytes.
  if (Code == "V2") {
    Parsed.Stored = Type::BF16;
    return Error::success();
  }
  Parsed.IsComplex = Code == "c8" || Code == "c16";
  if (Parsed.IsComplex)
    Code = Code == "c8" ? "f4" : "f8";
  for (const Type Scalar : Type::scalars()) {
    if (Scalar != Type::BF16 && Code == dtypeOf(Scalar)) {
      Parsed.Stored = storedType(Scalar);
      return Error::success();
    }
  }
  return badInput("the dtype {} is not a bool or a number; convert the array with astype()",
                  quote(Dtype));
}

Error HeaderParser::parseShape() {
  if (!consume("("))
    return malformed();
  while (!consume(")")) {
    if (Rest.consumeInteger(10, Parsed.Shape.emplace_back()))
      return malformed();
    consume("L"); // Python 2 marked its long integers.
    if (!consume(",") && !Rest.starts_with(")"))
      return malformed();
  }
  return Error::success();
}

Error HeaderParser::parseEntry(StringRef Key) {
  if (Key == "descr")
    return parseDtype();
  if (Key == "shape")
    return parseShape();
  Parsed.IsFortranOrder = consume("True");
  return Parsed.IsFortranOrder || consume("False") ? Error::success() : malformed();
}

Expected<Header> HeaderParser::parse() {
  if (!consume("{"))
    return malformed();
  SmallVector<StringRef, 3> Missing = {"descr", "fortran_order", "shape"};
  while (!consume("}")) {
    const StringRef Key = takeString();
    if (!llvm::is_contained(Missing, Key) || !consume(":"))
      return malformed();
    llvm::erase(Missing, Key);
    VYRE_CHECK(parseEntry(Key));
    if (!consume(",") && !Rest.starts_with("}"))
      return malformed();
  }
  if (!Missing.empty())
    return badInput("the .npy header lacks {}; save the array again", quotedList(Missing, "and"));
  if (!Rest.trim().empty())
    return malformed();
  if (Parsed.IsComplex)
    Parsed.Shape.push_back(2);
  return Parsed;
}

bool hasNpyMagic(StringRef Contents) { return Contents.starts_with(Magic); }

/// Leaves only the elements in `Contents`.
static Expected<Header> takeHeader(StringRef &Contents) {
  if (!Contents.consume_front(Magic))
    return notInFormat(".npy");
  const auto Truncated = [] { return badInput("the file ends inside its header; save it again"); };
  if (Contents.size() < VersionBytes + sizeof(uint32_t))
    return Truncated();
  const uint8_t Major = Contents[0];
  const uint8_t Minor = Contents[1];
  if (Major < 1 || Major > 3 || Minor != 0)
    return badInput(".npy version {}.{} is unknown; save it as version 1, 2 or 3", Major, Minor);

  const char *Field = Contents.data() + VersionBytes;
  const size_t Length =
      Major == 1 ? llvm::support::endian::read16le(Field) : llvm::support::endian::read32le(Field);
  Contents = Contents.drop_front(VersionBytes + (Major == 1 ? sizeof(uint16_t) : sizeof(uint32_t)));
  if (Contents.size() < Length)
    return Truncated();
  const StringRef Text = Contents.take_front(Length);
  Contents = Contents.drop_front(Length);
  return HeaderParser(Text).parse();
}

/// How many elements lie between neighbours along each axis.
static ArrayShape stridesOf(const Header &Layout) {
  const size_t Rank = Layout.Shape.size() - (Layout.IsComplex ? 1 : 0);
  ArrayShape Strides(Layout.Shape.size(), 1);
  uint64_t Stride = Layout.IsComplex ? 2 : 1;
  for (size_t Step = 0; Step < Rank; ++Step) {
    const size_t Axis = Layout.IsFortranOrder ? Step : Rank - 1 - Step;
    Strides[Axis] = Stride;
    Stride *= Layout.Shape[Axis];
  }
  return Strides;
}

/// Copies the elements into little-endian, row-major order.
static Expected<Array> reorder(const Array &Stored, const Header &Layout) {
  VYRE_TRY(Array Result, Array::allocate(Layout.Stored, Layout.Shape));
  const size_t Width = Layout.Stored.bytes();
  const ArrayShape Strides = stridesOf(Layout);
  const MutableArrayRef<std::byte> Bytes = Result.mutableBytes();
  ArrayShape Index(Layout.Shape.size());
  uint64_t Position = 0;
  for (std::byte *To = Bytes.begin(); To != Bytes.end(); To += Width) {
    std::copy_n(&Stored.bytes()[Position * Width], Width, To);
    if (Layout.IsBigEndian)
      std::reverse(To, To + Width);
    for (size_t Axis = Index.size(); Axis-- > 0;) {
      Position += Strides[Axis];
      if (++Index[Axis] < Layout.Shape[Axis])
        break;
      Position -= Strides[Axis] * std::exchange(Index[Axis], 0);
    }
  }
  return Result;
}

Expected<Array> readNpy(std::unique_ptr<llvm::MemoryBuffer> File, Type Element) {
  StringRef Contents = File->getBuffer();
  VYRE_TRY(const Header Layout, takeHeader(Contents));
  VYRE_TRY(const uint64_t Count, countElements(Layout.Shape));
  if (const uint64_t Needed = Count * Layout.Stored.bytes(); Contents.size() != Needed)
    return badInput("the shape {} needs {}, but the file has {} after its header; save the array "
                    "again, to a file of its own",
                    describeShape(Layout.Shape), countOf(Needed, "byte"), Contents.size());

  const size_t Offset = File->getBufferSize() - Contents.size();
  Array Data = Array::view(Layout.Stored, Layout.Shape, std::move(File), Offset);
  if (Layout.IsBigEndian || Layout.IsFortranOrder) {
    VYRE_TRY(Data, reorder(Data, Layout));
  }
  if (Layout.Stored == Element)
    return Data;
  return convertArray(Data, Element);
}

Expected<ArrayShape> takeHeaderInPlace(StringRef &Start, Type Element) {
  VYRE_TRY(const Header Layout, takeHeader(Start));
  if (Layout.Stored != Element)
    return badInput("the array holds {}, and a 'persistent' file is not converted; save it as {}, "
                    "or as a raw file",
                    Layout.Stored, Element);
  if (Layout.IsBigEndian || (Layout.IsFortranOrder && Layout.Shape.size() > 1))
    return badInput("the array is {}, and a 'persistent' file is not converted; save it "
                    "little-endian and in C order",
                    Layout.IsBigEndian ? "big-endian" : "in Fortran order");
  return Layout.Shape;
}

/// Version 1 has room for any shape that an Array can have.
void writeNpyHeader(raw_ostream &OS, Type Element, ArrayRef<uint64_t> Shape) {
  const Type Stored = storedType(Element);
  const std::string List = describeShape(Shape);
  std::string Text =
      compose("{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }",
              Stored.bytes() == 1 ? '|' : '<', dtypeOf(Element.isBool() ? Element : Stored),
              StringRef(List).trim("[]"), Shape.size() == 1 ? "," : "");
  constexpr size_t Alignment = 64;
  constexpr size_t Prefix = Magic.size() + VersionBytes + sizeof(uint16_t);
  Text.resize(llvm::alignTo(Prefix + Text.size() + 1, Alignment) - Prefix, ' ');
  Text.back() = '\n';
  OS << Magic << '\1' << '\0' << static_cast<char>(Text.size() & 0xFF)
     << static_cast<char>(Text.size() >> 8) << Text;
}

Error writeNpy(raw_ostream &OS, const Array &Data) {
  writeNpyHeader(OS, Data.elementType(), Data.shape());
  const Type Stored = storedType(Data.elementType());
  if (Stored == Data.elementType())
    return writeRaw(OS, Data);
  VYRE_TRY(const Array Loaded, Data.load());
  VYRE_TRY(const Array Converted, convertArray(Loaded, Stored));
  return writeRaw(OS, Converted);
}

} // namespace vyre::data
