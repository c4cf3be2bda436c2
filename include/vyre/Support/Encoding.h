// Text as editors and shells save it. Every reader of text gets it through here, and so sees only
// UTF-8 with no byte-order mark.

#ifndef VYRE_SUPPORT_ENCODING_H
#define VYRE_SUPPORT_ENCODING_H

#include "vyre/Support/Error.h"

#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <optional>
#include <string>

namespace vyre {

/// Decodes a text that arrives in pieces. UTF-16 is known by its mark. Other bytes pass as they
/// are, so VIR0 and SPIR-V come through unchanged.
class TextDecoder {
public:
  /// Appends to `Text` the characters that `Piece` completes.
  Error decode(StringRef Piece, bool IsLast, std::string &Text);

private:
  enum class Encoding : uint8_t { Utf8, Utf16Little, Utf16Big };

  Error takeMark();
  Error convert(bool IsLast, std::string &Text);

  std::optional<Encoding> Found;
  std::string Pending;
};

/// The same buffer, unless it has a mark.
Expected<std::unique_ptr<llvm::MemoryBuffer>> decodeText(std::unique_ptr<llvm::MemoryBuffer> File);

/// readFile(), then decodeText().
Expected<std::unique_ptr<llvm::MemoryBuffer>> readTextFile(StringRef Path);

} // namespace vyre

#endif // VYRE_SUPPORT_ENCODING_H
