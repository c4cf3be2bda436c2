#include "Bytes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::vir {

constexpr uint64_t MaxStringBytes = 1 << 20;

StringRef ByteReader::bytes(uint64_t Count) {
  FieldStart = Position;
  require(Count <= rest().size(), "a field of {} runs past the end of {}", countOf(Count, "byte"),
          End == File.size() ? "the file" : "its record");
  if (!ok())
    return "";
  Position += Count;
  return File.substr(FieldStart, Count);
}

uint64_t ByteReader::number(unsigned Bytes) {
  uint64_t Number = 0;
  for (const auto [Index, Byte] : llvm::enumerate(bytes(Bytes)))
    Number |= uint64_t{static_cast<uint8_t>(Byte)} << (8 * Index);
  return Number;
}

uint64_t ByteReader::leb() {
  const size_t Start = Position;
  uint64_t Number = 0;
  for (unsigned Shift = 0; ok(); Shift += 7) {
    const uint64_t Byte = number(1);
    FieldStart = Start;
    require(Shift < 63 || Byte <= 1, "a LEB128 number is past 64 bits");
    Number |= (Byte & 0x7F) << Shift;
    if (Byte < 0x80)
      break;
  }
  return ok() ? Number : 0;
}

uint64_t ByteReader::atMost(uint64_t Number, uint64_t Most, StringRef What) {
  require(Number <= Most, "{} is {}, but can be at most {}", What, Number, Most);
  return ok() ? Number : 0;
}

StringRef ByteReader::string(uint64_t Length) {
  const StringRef Text = bytes(atMost(Length, MaxStringBytes, "the length of a string"));
  require(llvm::json::isUTF8(Text), "a string is not UTF-8");
  return Text;
}

void ByteReader::blob(uint64_t MostBytes, StringRef What, function_ref<void()> Read) {
  const uint64_t Length = atMost(leb(), MostBytes, compose("the length of {}", What));
  require(Length <= rest().size(), "{} of {} runs past the end", What, countOf(Length, "byte"));
  const llvm::SaveAndRestore Inside(End, ok() ? Position + Length : End);
  Read();
  FieldStart = Position;
  require(rest().empty(), "{} has {} left over", What, countOf(rest().size(), "byte"));
}

void ByteWriter::number(uint64_t Number, unsigned Count) {
  for (unsigned Index = 0; Index < Count; ++Index)
    Bytes += static_cast<char>(Number >> (8 * Index));
}

void ByteWriter::leb(uint64_t Number) {
  llvm::raw_string_ostream OS(Bytes);
  llvm::encodeULEB128(Number, OS);
}

void ByteWriter::string(StringRef Text) {
  number(Text.size(), 4);
  Bytes += Text;
}

void ByteWriter::blob(function_ref<void()> Write) {
  const size_t Start = Bytes.size();
  Write();
  ByteWriter Length;
  Length.leb(Bytes.size() - Start);
  Bytes.insert(Start, Length.Bytes);
}

} // namespace vyre::vir
