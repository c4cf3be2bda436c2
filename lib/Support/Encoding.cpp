#include "vyre/Support/Encoding.h"

#include "vyre/Support/File.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

#include <utility>
#include <vector>

namespace vyre {

constexpr StringRef Utf8Mark = "\xEF\xBB\xBF";

Error TextDecoder::takeMark() {
  StringRef Start = Pending;
  if (Start.starts_with({"\xFF\xFE\0\0", 4}) || Start.starts_with({"\0\0\xFE\xFF", 4}))
    return badInput("the text is UTF-32; save it as UTF-8");
  if (Start.take_front(2).contains('\0'))
    return badInput(
        "the text has a null byte at its start, as UTF-16 without a byte order mark does; "
        "save it as UTF-8, or as UTF-16 with a mark");
  Found = Start.consume_front("\xFF\xFE")   ? Encoding::Utf16Little
          : Start.consume_front("\xFE\xFF") ? Encoding::Utf16Big
                                            : Encoding::Utf8;
  if (Found == Encoding::Utf8)
    Start.consume_front(Utf8Mark);
  Pending.erase(0, Pending.size() - Start.size());
  return Error::success();
}

Error TextDecoder::convert(bool IsLast, std::string &Text) {
  const auto Order = Found == Encoding::Utf16Big ? llvm::endianness::big : llvm::endianness::little;
  std::vector<llvm::UTF16> Units(Pending.size() / sizeof(llvm::UTF16));
  for (size_t I = 0; I < Units.size(); ++I)
    Units[I] = llvm::support::endian::read16(&Pending[I * sizeof(llvm::UTF16)], Order);

  constexpr size_t MostBytesPerUnit = 3;
  std::vector<llvm::UTF8> Converted(Units.size() * MostBytesPerUnit);
  const llvm::UTF16 *From = Units.data();
  llvm::UTF8 *To = Converted.data();
  const llvm::ConversionResult Result = llvm::ConvertUTF16toUTF8(
      &From, From + Units.size(), &To, To + Converted.size(), llvm::strictConversion);
  Text.append(Converted.data(), To);
  Pending.erase(0, (From - Units.data()) * sizeof(llvm::UTF16));
  if (Result == llvm::sourceIllegal || (IsLast && !Pending.empty()))
    return badInput("the text starts as UTF-16, but holds half a character; save it again, as "
                    "UTF-8");
  return Error::success();
}

Error TextDecoder::decode(StringRef Piece, bool IsLast, std::string &Text) {
  Pending += Piece;
  if (!Found) {
    const bool IsTooShort = Pending.size() < 2 || Pending == Utf8Mark.drop_back();
    if (IsTooShort && !IsLast)
      return Error::success();
    VYRE_CHECK(takeMark());
  }
  if (Found != Encoding::Utf8)
    return convert(IsLast, Text);
  Text += std::exchange(Pending, {});
  return Error::success();
}

Expected<std::unique_ptr<llvm::MemoryBuffer>> decodeText(std::unique_ptr<llvm::MemoryBuffer> File) {
  constexpr size_t PieceBytes = 4096;
  StringRef Rest = File->getBuffer();
  TextDecoder Decoder;
  std::string Text;
  for (bool IsFirst = true; !Rest.empty(); IsFirst = false) {
    const StringRef Piece = Rest.take_front(PieceBytes);
    Rest = Rest.substr(PieceBytes);
    VYRE_CHECK(Decoder.decode(Piece, Rest.empty(), Text));
    if (IsFirst && Text == Piece)
      return File;
  }
  return llvm::MemoryBuffer::getMemBufferCopy(Text, File->getBufferIdentifier());
}

Expected<std::unique_ptr<llvm::MemoryBuffer>> readTextFile(StringRef Path) {
  VYRE_TRY(std::unique_ptr<llvm::MemoryBuffer> File, readFile(Path));
  const std::string Name = File->getBufferIdentifier().str();
  VYRE_CHECK(withContext(Name, decodeText(std::move(File)).moveInto(File)));
  return File;
}

} // namespace vyre
