#include "Imports.h"

#include "vyre/Format/Text.h"
#include "vyre/IR/Names.h"
#include "vyre/Support/Encoding.h"
#include "vyre/Support/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <map>
#include <variant>

namespace vyre::text {

namespace fs = llvm::sys::fs;

bool Namespace::defines(StringRef Name) const {
  return Functions.contains(Name) || Constants.contains(Name) || Types.contains(Name) ||
         Launchable.contains(Name);
}

SmallVector<StringRef> Namespace::names() const {
  SmallVector<StringRef> Names(Launchable.keys());
  for (const auto *Table : {&Functions, &Constants, &Types})
    llvm::append_range(Names, Table->keys());
  return Names;
}

class ImportGraph::Reader {
public:
  Reader(ImportGraph &Graph, StringRef Text, ArrayRef<std::string> SearchPath,
         std::vector<Token> &Tokens, Diagnostics &Diags)
      : Graph(Graph), MainText(Text), SearchPath(SearchPath), Tokens(Tokens), Diags(Diags),
        MainTokens(Tokens.size()), Before{Text.size()} {}

  bool run() {
    for (size_t Index = 0; Index < Tokens.size() && Diags.errorCount() < limits::Errors; ++Index) {
      if (Tokens[Index].What == Token::End)
        Importer.clear();
      if (!Tokens[Index].is("import"))
        continue;
      if (at(Index + 1).What == Token::String)
        importFile(Index);
      else if (at(Index + 1).is("std") && at(Index + 2).is(".") &&
               at(Index + 3).What == Token::Name)
        importStandard(Index);
      if (IsPastLimit)
        return false;
    }
    return true;
  }

private:
  /// A text, which is read once however many namespaces hold it.
  struct Source {
    size_t FirstToken = 0, TokenCount = 0;
    /// The namespace of which it is the root, once it has one.
    Namespace *Own = nullptr;
    std::map<const Namespace *, size_t> Files = {};
  };
  using Identity = std::variant<fs::UniqueID, std::string>;

  Token at(size_t Index) const { return Tokens[std::min(Index, Tokens.size() - 1)]; }

  std::optional<Token> aliasAt(size_t Index) const {
    const bool HasOne = at(Index).is("as") && at(Index + 1).What == Token::Name;
    return HasOne ? std::optional(at(Index + 1)) : std::nullopt;
  }

  /// The path of the file, with its status.
  std::optional<std::string> locate(const Token &Named, fs::file_status &Status) {
    const std::string Written = Named.value();
    SmallVector<StringRef> Folders = {""};
    if (!llvm::sys::path::is_absolute(Written)) {
      Folders = {llvm::sys::path::parent_path(Importer)};
      llvm::append_range(Folders, SearchPath);
    }
    std::string Nearest;
    for (const StringRef Folder : Folders) {
      llvm::SmallString<128> Path(Folder);
      llvm::sys::path::append(Path, Written);
      if (!fs::status(Path, Status) && fs::is_regular_file(Status) && Path != "-")
        return Path.str().str();
      Nearest = Nearest.empty() ? Path.str().str() : Nearest;
    }
    Diags.error(Named.loc(), "there is no file '{}'", Nearest)
        .fix("give a path from the importing file's folder, or name its folder with -I");
    return std::nullopt;
  }

  void importFile(size_t Index) {
    const Token Named = at(Index + 1);
    if (Importer.empty())
      Importer = Diags.sources().resolve(Named.loc()).File;
    if (fs::UniqueID Main; Graph.fileOf(Index) == 0 && !fs::getUniqueID(Importer, Main))
      Seen.emplace(Main,
                   Source{0, MainTokens, &Graph.Spaces.front(), {{&Graph.Spaces.front(), 0}}});

    fs::file_status Status;
    const std::optional<std::string> Path = locate(Named, Status);
    if (!Path)
      return;
    const auto Load = [&]() -> StringRef {
      Expected<std::unique_ptr<llvm::MemoryBuffer>> File = readTextFile(*Path);
      if (File)
        return Diags.sources().add(std::move(*File));
      Diags.error(Named.loc(), "{}", toString(File.takeError()));
      return MainText.take_front(0);
    };
    Source &Imported = Seen[Status.getUniqueID()];
    const size_t From = Graph.fileOf(Index);
    if (const std::optional<Token> Alias = aliasAt(Index + 2))
      return addAlias(From, *Alias, Alias->value(), rootOf(Imported, Alias->value(), Named, Load));
    const size_t To = fileOf(Imported, Graph.Files[From].Space, Named, Load);
    Graph.Files[From].Imports.push_back(To);
  }

  void importStandard(size_t Index) {
    const Token Named = at(Index + 3);
    const std::string FullName = "std." + Named.value();
    const std::optional<StringRef> Text = standardModule(Named.value());
    if (!Text) {
      Diags.error(Named.loc(), "the standard library has no module '{}'", Named.value())
          .fix("{}", suggest(Named.value(), standardModuleNames(),
                             "use " + quotedList(standardModuleNames())));
      return;
    }
    Namespace *Space = rootOf(Seen[FullName], FullName, Named, [&] {
      return Diags.sources().add(
          llvm::MemoryBuffer::getMemBuffer(*Text, compose("<{}>", FullName)));
    });
    Space->IsStandard = true;
    const Token Alias = aliasAt(Index + 4).value_or(Named);
    addAlias(Graph.fileOf(Index), Alias, Alias.value(), Space);
    addAlias(Graph.fileOf(Index), Alias, FullName, Space);
  }

  void addAlias(size_t File, const Token &Written, StringRef Name, Namespace *Space) {
    if (Graph.Files[File].Aliases.try_emplace(Name, Space).first->second != Space)
      Diags.error(Written.loc(), "two imports are called '{}'", Name)
          .fix("give one another name with 'as'");
  }

  Namespace *rootOf(Source &Imported, StringRef Name, const Token &Named,
                    function_ref<StringRef()> Load) {
    if (Imported.Own)
      return Imported.Own;
    const std::string Unique = freshName(Name, [&](StringRef Tried) {
      return llvm::any_of(Graph.Spaces, [&](const Namespace &Other) {
        return !Other.Prefix.empty() && StringRef(Other.Prefix).drop_back() == Tried;
      });
    });
    Imported.Own = &Graph.Spaces.emplace_back(Namespace{Unique + "."});
    Imported.Own->RootFile = fileOf(Imported, Imported.Own, Named, Load);
    return Imported.Own;
  }

  size_t fileOf(Source &Imported, Namespace *Space, const Token &Named,
                function_ref<StringRef()> Load) {
    const auto [Known, IsNew] = Imported.Files.emplace(Space, Graph.Files.size());
    if (!IsNew)
      return Known->second;
    Graph.Files.push_back({Tokens.size(), Space});
    if (Graph.Files.size() - 1 > limits::ImportedFiles) {
      Diags.error(Named.loc(), "the program imports more than {} files", limits::ImportedFiles)
          .fix("merge some of them");
      IsPastLimit = true;
    } else if (Imported.TokenCount == 0) {
      appendText(Imported, Load());
    } else if (Tokens.size() + Imported.TokenCount > limits::Tokens) {
      reportTooLong(Named.loc(), limits::Tokens, "tokens", Diags);
      IsPastLimit = true;
    } else {
      const std::vector<Token> Copy =
          ArrayRef(Tokens).slice(Imported.FirstToken, Imported.TokenCount);
      llvm::append_range(Tokens, Copy);
    }
    return Known->second;
  }

  void appendText(Source &Imported, StringRef Text) {
    Before.Tokens = Imported.FirstToken = Tokens.size();
    const std::optional<std::vector<Token>> Added = tokenize(Text, Diags, Before);
    IsPastLimit = !Added;
    if (!Added)
      return;
    Before.Bytes += Text.size();
    Imported.TokenCount = Added->size();
    llvm::append_range(Tokens, *Added);
  }

  ImportGraph &Graph;
  StringRef MainText;
  ArrayRef<std::string> SearchPath;
  std::vector<Token> &Tokens;
  Diagnostics &Diags;
  size_t MainTokens;
  Consumed Before;
  std::map<Identity, Source> Seen;
  /// The path of the file that is being scanned, once it is needed.
  std::string Importer;
  bool IsPastLimit = false;
};

bool ImportGraph::read(StringRef Text, ArrayRef<std::string> SearchPath, std::vector<Token> &Tokens,
                       Diagnostics &Diags) {
  return Reader(*this, Text, SearchPath, Tokens, Diags).run();
}

size_t ImportGraph::fileOf(size_t Position) const {
  return std::ranges::upper_bound(Files, Position, {}, &Entry::FirstToken) - Files.begin() - 1;
}

std::optional<unsigned> ImportGraph::distance(size_t From, size_t To) {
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
  return Distances[To];
}

} // namespace vyre::text
