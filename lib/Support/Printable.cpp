#include "vyre/Support/Printable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

#include <algorithm>

namespace vyre {

bool isControl(char32_t Code) {
  const auto IsWithin = [&](char32_t First, char32_t Last) {
    return Code >= First && Code <= Last;
  };
  return Code < ' ' || IsWithin(0x7F, 0x9F) || Code == 0x061C || IsWithin(0x200E, 0x200F) ||
         IsWithin(0x2028, 0x202E) || IsWithin(0x2066, 0x2069);
}

std::string printable(StringRef Text, StringRef Kept) {
  std::string Shown;
  while (!Text.empty()) {
    const auto *Next = Text.bytes_begin();
    llvm::UTF32 Code = 0;
    const bool IsValid = llvm::convertUTF8Sequence(&Next, Text.bytes_end(), &Code,
                                                   llvm::strictConversion) == llvm::conversionOK;
    const StringRef Character = Text.take_front(IsValid ? Next - Text.bytes_begin() : 1);
    Text = Text.drop_front(Character.size());
    if (IsValid && (!isControl(Code) || Kept.contains(Character)))
      Shown += Character;
    else if (const size_t Index = StringRef("\n\r\t").find(Character); Index != StringRef::npos)
      Shown += {'\\', "nrt"[Index]};
    else if (Character.size() == 1)
      Shown += "\\x" + llvm::toHex(Character);
    else
      Shown += "\\u{" + llvm::utohexstr(Code) + "}";
  }
  return Shown;
}

std::string printableMessage(StringRef Text) {
  constexpr StringRef Continuation = "\n  ";
  std::string Shown;
  llvm::ListSeparator Break(Continuation);
  for (const StringRef Line : llvm::split(Text, Continuation))
    Shown += StringRef(Break).str() + printable(Line);
  return Shown;
}

PrintableStream::~PrintableStream() { Target << printable(Pending); }

void PrintableStream::write_impl(const char *Bytes, size_t Size) {
  Pending.append(Bytes, Size);
  size_t Whole = Pending.size();
  for (size_t Back = 1; Back <= std::min<size_t>(Pending.size(), 3); ++Back)
    if (const char Byte = Pending[Pending.size() - Back]; (Byte & 0xC0) != 0x80) {
      Whole -= llvm::getNumBytesForUTF8(Byte) > Back ? Back : 0;
      break;
    }
  Target << printable(StringRef(Pending).take_front(Whole), "\n\t");
  Pending.erase(0, Whole);
}

raw_ostream &printableErrs() {
  thread_local PrintableStream Errors(llvm::errs());
  return Errors;
}

} // namespace vyre
