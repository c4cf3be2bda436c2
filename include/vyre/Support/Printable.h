// Makes users' text safe to show. A terminal acts on control characters, and bidirectional controls
// make text read otherwise than it is.

#ifndef VYRE_SUPPORT_PRINTABLE_H
#define VYRE_SUPPORT_PRINTABLE_H

#include "vyre/Support/LLVM.h"

#include "llvm/Support/raw_ostream.h"

#include <string>

namespace vyre {

/// C0, DEL, C1, the line and paragraph separators, and Unicode's Bidi_Control.
bool isControl(char32_t Code);

/// Spells controls as `\n`, `\x1B` or `\u{202E}`, and bytes that are not UTF-8 as `\xE9`. The ASCII
/// characters in `Kept` stay. Doing it twice changes nothing more.
std::string printable(StringRef Text, StringRef Kept = "");

/// Likewise, but a line feed before two blanks stays, since so a message goes on in another line.
std::string printableMessage(StringRef Text);

/// Passes what is written on as printable lines.
class PrintableStream : public raw_ostream {
public:
  explicit PrintableStream(raw_ostream &Target)
      : raw_ostream(/*unbuffered=*/true), Target(Target) {}
  PrintableStream(const PrintableStream &) = delete;
  PrintableStream &operator=(const PrintableStream &) = delete;
  ~PrintableStream() override;

  bool is_displayed() const override { return Target.is_displayed(); }

private:
  void write_impl(const char *Bytes, size_t Size) override;
  uint64_t current_pos() const override { return Target.tell(); }

  raw_ostream &Target;
  /// The start of a character whose other bytes are still to come.
  std::string Pending;
};

/// Standard error, for text that may hold the user's. Each thread has its own.
raw_ostream &printableErrs();

} // namespace vyre

#endif // VYRE_SUPPORT_PRINTABLE_H
