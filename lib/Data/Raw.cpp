// Little-endian elements with no header, exactly as they lie in a buffer.

#include "Formats.h"

#include "llvm/Support/raw_ostream.h"

namespace vyre::data {

Expected<Array> readRaw(const SharedFile &File, const Request &Wanted) {
  const Type Element = Wanted.Element;
  const uint64_t Size = File.bytes().size();
  if (Size % Element.bytes() != 0)
    return badInput("{} of raw data do not divide into {} elements of {} bytes; if the file is "
                    "not raw, name its format with 'npy:', 'json:' or 'text:'",
                    countOf(Size, "byte"), Element, Element.bytes());
  VYRE_TRY(const uint64_t Count, countElements(Size / Element.bytes()));
  // Converting from u32 refuses bools of one byte each, which would else pass as a quarter as many.
  const Type Stored = Element.isBool() ? Type::U32 : Element;
  return asType(File.arrayAt(0, Stored, Count, Wanted.loadingOf(Stored)), Element);
}

Error writeRaw(raw_ostream &OS, const Array &Data) {
  return Data.forEachPiece([&](uint64_t /*Offset*/, ArrayRef<std::byte> Piece) {
    OS.write(reinterpret_cast<const char *>(Piece.data()), Piece.size());
    return Error::success();
  });
}

Error writeRawAs(raw_ostream &OS, const Array &Data, Type Stored) {
  if (Stored == Data.elementType())
    return writeRaw(OS, Data);
  VYRE_TRY(const Array Loaded, Data.load());
  VYRE_TRY(const Array Converted, convertArray(Loaded, Stored));
  return writeRaw(OS, Converted);
}

} // namespace vyre::data
