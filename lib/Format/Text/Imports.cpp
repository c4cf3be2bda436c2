#include "Imports.h"

#include "vyre/Support/Encoding.h"
#include "vyre/Support/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <map>

namespace vyre::text {

namespace fs = llvm::sys::fs;

static std::string pathOf(const Token &Named, StringRef Importer) {
  if (llvm::sys::path::is_absolute(Named.value()))
    return Named.value();
  llvm::SmallString<128> Path(llvm::sys::path::parent_path(Importer));
  llvm::sys::path::append(Path, Named.value());
  return Path.str().str();
}

bool ImportGraph::read(StringRef Text, std::vector<Token> &Tokens, Diagnostics &Diags) {
  std::map<fs::UniqueID, size_t> Seen;
  std::string Importer;
  Consumed Before = {Text.size()};
  for (size_t Index = 0; Index + 1 < Tokens.size() && Diags.errorCount() < limits::Errors;
       ++Index) {
    const Token Named = Tokens[Index + 1];
    if (Tokens[Index].What == Token::End)
      Importer.clear();
    if (!Tokens[Index].is("import") || Named.What != Token::String)
      continue;
    if (Importer.empty())
      Importer = Diags.sources().resolve(Named.loc()).File;
    if (fs::UniqueID Main; Seen.empty() && !fs::getUniqueID(Importer, Main))
      Seen.emplace(Main, 0);

    const std::string Path = pathOf(Named, Importer);
    fs::file_status Status;
    if (fs::status(Path, Status) || !fs::is_regular_file(Status) || Path == "-") {
      Diags.error(Named.loc(), "there is no file '{}'", Path)
          .fix("give a path from the importing file's folder");
      continue;
    }
    const auto [Known, IsNew] = Seen.emplace(Status.getUniqueID(), Files.size());
    Files[fileOf(Index)].Imports.push_back(Known->second);
    if (!IsNew)
      continue;
    Files.push_back({Tokens.size()});
    if (Files.size() - 1 > limits::ImportedFiles) {
      Diags.error(Named.loc(), "the program imports more than {} files", limits::ImportedFiles)
          .fix("merge some of them");
      return false;
    }
    Expected<std::unique_ptr<llvm::MemoryBuffer>> File = readTextFile(Path);
    if (!File) {
      Diags.error(Named.loc(), "{}", toString(File.takeError()));
      Tokens.push_back(endOf(Text));
      continue;
    }
    const StringRef Imported = Diags.sources().add(std::move(*File));
    Before.Tokens = Tokens.size();
    const std::optional<std::vector<Token>> Added = tokenize(Imported, Diags, Before);
    if (!Added)
      return false;
    Before.Bytes += Imported.size();
    llvm::append_range(Tokens, *Added);
  }
  return true;
}

size_t ImportGraph::fileOf(size_t Position) const {
  return std::ranges::upper_bound(Files, Position, {}, &Entry::FirstToken) - Files.begin() - 1;
}

std::optional<unsigned> ImportGraph::distance(size_t FromPosition, size_t ToPosition) {
  const size_t From = fileOf(FromPosition);
  std::vector<std::optional<unsigned>> &Distances = Files[From].Distances;
  if (Distances.empty()) {
    Distances.resize(Files.size());
    Distances[From] = 0;
    std::vector<size_t> Queue = {From};
    for (size_t Next = 0; Next < Queue.size(); ++Next)
      for (const size_t Imported : Files[Queue[Next]].Imports)
        if (!Distances[Imported]) {
          Distances[Imported] = Distances[Queue[Next]].value_or(0) + 1;
          Queue.push_back(Imported);
        }
  }
  return Distances[fileOf(ToPosition)];
}

} // namespace vyre::text
