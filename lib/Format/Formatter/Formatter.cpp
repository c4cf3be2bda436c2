#include "vyre/Format/Formatter.h"
#include "Pieces.h"

#include <algorithm>
#include <cassert>

namespace vyre {

[[maybe_unused]] static bool haveSameTokens(StringRef Left, StringRef Right) {
  Diagnostics Unseen;
  const auto Before = text::tokenize(Left, Unseen);
  const auto After = text::tokenize(Right, Unseen);
  // Indenting may take a text past the limit on its size.
  return !Before || !After ||
         std::ranges::equal(*Before, *After, {}, &text::Token::Text, &text::Token::Text);
}

Expected<std::string> formatText(StringRef Text, Diagnostics &Diags) {
  VYRE_TRY(formatting::Pieces All, formatting::readPieces(Text, Diags));
  std::string Formatted = formatting::layOut(std::move(All));
  assert(haveSameTokens(Text, Formatted) && "the formatter has changed a token");
  return Formatted;
}

} // namespace vyre
