// Little-endian elements with no header, exactly as they lie in a buffer.

#include "Formats.h"

#include "llvm/Support/raw_ostream.h"

namespace vyre::data {

Expected<Array> readRaw(std::unique_ptr<llvm::MemoryBuffer> File, Type Element) {
  const uint64_t Size = File->getBufferSize();
  if (Size % Element.bytes() != 0)
    return badInput("{} of raw data do not divide into {} elements of {} bytes; if the file is "
                    "not raw, name its format with 'npy:', 'json:' or 'text:'",
                    countOf(Size, "byte"), Element, Element.bytes());
  VYRE_TRY(const uint64_t Count, countElements(Size / Element.bytes()));
  // Converting from u32 refuses bools of one byte each, which would else pass as a quarter as many.
  if (Element.isBool())
    return convertArray(Array::view(Type::U32, Count, std::move(File)), Element);
  return Array::view(Element, Count, std::move(File));
}

Error writeRaw(raw_ostream &OS, const Array &Data) {
  return Data.forEachPiece([&](uint64_t /*Offset*/, ArrayRef<std::byte> Piece) {
    OS.write(reinterpret_cast<const char *>(Piece.data()), Piece.size());
    return Error::success();
  });
}

} // namespace vyre::data
