// Follows `import "file";`.

#ifndef VYRE_LIB_FORMAT_TEXT_IMPORTS_H
#define VYRE_LIB_FORMAT_TEXT_IMPORTS_H

#include "Lexer.h"

namespace vyre::text {

/// The files of a program, and which of them imports which. The main file is number 0.
class ImportGraph {
public:
  /// Appends the tokens of every file that `Text` imports, directly or not, once each, to its own.
  /// A path is relative to the file that names it. Each file keeps its End token. Returns false
  /// once the files pass a limit.
  bool read(StringRef Text, std::vector<Token> &Tokens, Diagnostics &Diags);

  size_t fileOf(size_t Position) const;

  /// The fewest imports that lead from the file of one token to that of another, if any do.
  std::optional<unsigned> distance(size_t FromPosition, size_t ToPosition);

private:
  struct Entry {
    size_t FirstToken = 0;
    std::vector<size_t> Imports = {};
    /// To each file. Empty until it is asked for.
    std::vector<std::optional<unsigned>> Distances = {};
  };

  std::vector<Entry> Files = {Entry{0, {}, {}}};
};

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_IMPORTS_H
