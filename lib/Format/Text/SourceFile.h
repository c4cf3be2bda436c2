// What the parsers of one program share: its tokens, and the items that a first scan finds in them.

#ifndef VYRE_LIB_FORMAT_TEXT_SOURCEFILE_H
#define VYRE_LIB_FORMAT_TEXT_SOURCEFILE_H

#include "Imports.h"
#include "Meaning.h"

#include "vyre/Format/Text.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

#include <map>
#include <string>
#include <vector>

namespace vyre::text {

/// A definition that is parsed at its first use: an item of a file, an instance of a generic item,
/// or a parameter.
struct Deferred {
  enum Progress : uint8_t { Waiting, Parsing, Done };

  Token Name;
  size_t Begin = 0;
  /// The position of the name.
  size_t NameAt = 0;
  size_t End = 0;
  Progress State = Waiting;
  Meaning Result = std::monostate();
  /// Its name in the module and in messages.
  std::string UniqueName = {};
  /// Of a kernel or a pipeline.
  bool IsInModule = false;
  /// Of an instance.
  ArrayRef<Meaning> Arguments = std::nullopt;
  const Instantiation *Origin = nullptr;
};

/// The `<T, const N: u32 = 4>` of an item, with the instances that were made of it.
struct Generic {
  /// The positions are 0 for what is not written.
  struct Parameter {
    Token Name;
    bool IsConstant = false;
    size_t TypeAt = 0;
    size_t DefaultAt = 0;
  };
  /// A parameter of the routine or a field of the struct, from whose argument others are inferred.
  struct Slot {
    std::string Name;
    size_t TypeAt;
  };

  /// Empty if the list could not be read.
  SmallVector<Parameter, 2> Params;
  /// The position after the `>`.
  size_t End = 0;
  std::vector<Slot> Slots;
  /// Up to the end of the slots. Each use may read them all.
  size_t HeaderTokens = 0;
  /// By their arguments as text.
  std::map<std::string, Deferred> Instances;
};

/// The contents of a constant array.
struct Table {
  ArrayRef<const Expr *> Elements;
  /// The functions that look an element up, by the number and the width of the indices.
  std::map<std::pair<size_t, unsigned>, const Function *> Readers = {};
};

struct SourceFile {
  SourceFile(StringRef Text, Context &Ctx, Diagnostics &Diags, const TextOptions &Options);

  const Token &keywordOf(const Deferred &Item) const { return Tokens[Item.NameAt - 1]; }
  bool isGeneric(const Deferred &Item) const { return Tokens[Item.NameAt + 1].is("<"); }
  bool isInMainFile(const Deferred &Item) const { return Item.Begin < FirstImported; }

  Diagnostics &Diags;
  Builder B;
  Terms Typing;
  const TextOptions &Options;
  /// Of the file, then of those that it imports.
  std::vector<Token> Tokens;
  size_t FirstImported;
  ImportGraph Imports;
  /// The files that say `@lenient;`.
  llvm::DenseSet<size_t> Lenient;
  /// By the position of their first token.
  std::map<size_t, Deferred> Items;
  std::map<size_t, Generic> Generics;
  /// Those that the module will have, by their position.
  std::multimap<size_t, const Pipeline *> Pipelines;
  /// By the place of their definition and their contents as text.
  std::map<std::pair<const char *, std::string>, const Record *> Records;
  /// Of the routines whose headers mention a record.
  llvm::DenseMap<const Routine *, Header> Headers;
  /// A constant array poses as a buffer, which never reaches the module.
  std::map<const Buffer *, Table> Tables;
  llvm::StringMap<unsigned> ReaderNames;
  /// The variables whose type comes from the value of a constant.
  llvm::DenseSet<const Decl *> TypedByConstants;
  unsigned Depth = 0;
  /// See Parser::spend().
  size_t Spent = 0;
  size_t Instances = 0, InstanceTokens = 0;
  bool HasTooManyInstances = false;
  Module Result;

private:
  void findItems();
  void addItem(size_t Begin, size_t KeywordAt);
  void addLaunchable(Deferred &Item, Namespace &Space);
};

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_SOURCEFILE_H
