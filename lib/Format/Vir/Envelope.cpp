// The text form of a VIR0 file: a header, the length, and lines of hex.

#include "Wire.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace vyre::vir {

constexpr StringRef LengthPrefix = "wire_bytes ";
constexpr size_t BytesPerLine = 32;

static StringRef takeLine(StringRef &Text) {
  const auto [Line, Rest] = Text.split('\n');
  Text = Rest;
  return Line;
}

Expected<std::string> openEnvelope(StringRef Text) {
  StringRef Header = takeLine(Text);
  Header.consume_back("\r");
  if (Header != EnvelopeHeader)
    return badInput("line 1: unknown header; it must be exactly '{}'", EnvelopeHeader);

  StringRef Digits = takeLine(Text).rtrim('\r');
  const bool HasPrefix = Digits.consume_front(LengthPrefix);
  Digits.consume_front("+");
  uint64_t Length = 0;
  if (!HasPrefix || Digits.getAsInteger(10, Length) || Length > limits::FileBytes)
    return badInput("line 2: no length; write '{}N', with N up to {}", LengthPrefix,
                    limits::FileBytes);

  std::string Bytes;
  for (size_t Number = 3; !Text.empty(); ++Number) {
    const StringRef Line = takeLine(Text).rtrim('\r');
    if (Line.size() % 2 != 0 || !llvm::all_of(Line, llvm::isHexDigit))
      return badInput("line {}: not hex; write two digits for each byte, and nothing else", Number);
    Bytes += llvm::fromHex(Line);
  }
  if (Bytes.size() != Length)
    return badInput("line 2: the length is {}, but the file holds {}; copy it again, whole", Length,
                    countOf(Bytes.size(), "byte"));
  return Bytes;
}

std::string putInEnvelope(StringRef Bytes) {
  std::string Text = compose("{}\n{}{}\n", EnvelopeHeader, LengthPrefix, Bytes.size());
  for (size_t Start = 0; Start < Bytes.size(); Start += BytesPerLine)
    Text += llvm::toHex(Bytes.substr(Start, BytesPerLine), /*LowerCase=*/true) + '\n';
  return Text;
}

} // namespace vyre::vir
