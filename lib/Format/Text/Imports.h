// Follows `import "file";`.

#ifndef VYRE_LIB_FORMAT_TEXT_IMPORTS_H
#define VYRE_LIB_FORMAT_TEXT_IMPORTS_H

#include "Lexer.h"

namespace vyre::text {

/// Appends the tokens of every file that `Text` imports, directly or not, once each, to its own. A
/// path is relative to the file that names it. Each file keeps its End token. Returns false once
/// the files pass a limit.
bool appendImports(StringRef Text, std::vector<Token> &Tokens, Diagnostics &Diags);

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_IMPORTS_H
