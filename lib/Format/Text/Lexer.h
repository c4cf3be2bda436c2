// Cuts source text into tokens.

#ifndef VYRE_LIB_FORMAT_TEXT_LEXER_H
#define VYRE_LIB_FORMAT_TEXT_LEXER_H

#include "vyre/Support/Diagnostics.h"

#include <cstdint>
#include <string>
#include <vector>

namespace vyre::text {

struct Token {
  enum Kind : uint8_t { Name, Keyword, Number, String, Punctuation, Malformed, End };

  Kind What = End;
  /// As written, so a name in backticks never equals a word of the language.
  StringRef Text;

  bool is(StringRef Spelling) const { return Text == Spelling; }
  bool startsRoutine() const { return is("kernel") || is("pipeline") || is("fn"); }
  /// There is no `vec3`, but the parser says so.
  bool namesVector() const { return is("vec2") || is("vec3") || is("vec4"); }
  bool isQuoted() const { return Text.starts_with("`") || What == String; }
  Location loc() const { return Location::inText(Text.begin()); }
  /// A name or a string without its delimiters and escapes.
  std::string value() const;
};

/// The last token is End. A Malformed one has been reported.
std::vector<Token> tokenize(StringRef Text, Diagnostics &Diags);

/// The parts of a Number token. `1_0.5e3f16` has the digits "10.5e3" and the suffix "f16".
struct NumberParts {
  unsigned Radix = 10;
  bool IsFloat = false;
  std::string Digits;
  StringRef Suffix;
};

NumberParts splitNumber(StringRef Text);

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_LEXER_H
