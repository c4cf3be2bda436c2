#include "Imports.h"

#include "vyre/Support/Encoding.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

namespace vyre::text {

namespace fs = llvm::sys::fs;

static std::string pathOf(const Token &Named, const Sources &Files) {
  if (llvm::sys::path::is_absolute(Named.value()))
    return Named.value();
  llvm::SmallString<128> Path(llvm::sys::path::parent_path(Files.resolve(Named.loc()).File));
  llvm::sys::path::append(Path, Named.value());
  return Path.str().str();
}

void appendImports(std::vector<Token> &Tokens, Diagnostics &Diags) {
  std::set<fs::UniqueID> Seen;
  for (size_t Index = 0; Index + 1 < Tokens.size(); ++Index) {
    const Token Named = Tokens[Index + 1];
    if (!Tokens[Index].is("import") || Named.What != Token::String)
      continue;
    if (fs::UniqueID Main;
        Seen.empty() && !fs::getUniqueID(Diags.sources().resolve(Named.loc()).File, Main))
      Seen.insert(Main);

    const std::string Path = pathOf(Named, Diags.sources());
    fs::file_status Status;
    if (fs::status(Path, Status) || !fs::is_regular_file(Status) || Path == "-") {
      Diags.error(Named.loc(), "there is no file '{}'", Path)
          .fix("give a path from the importing file's folder");
    } else if (Seen.insert(Status.getUniqueID()).second) {
      if (Expected<std::unique_ptr<llvm::MemoryBuffer>> File = readTextFile(Path))
        llvm::append_range(Tokens, tokenize(Diags.sources().add(std::move(*File)), Diags));
      else
        Diags.error(Named.loc(), "{}", toString(File.takeError()));
    }
  }
}

} // namespace vyre::text
