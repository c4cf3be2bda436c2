#include "SourceFile.h"

#include "vyre/IR/Names.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"

namespace vyre::text {

/// Of the kernels and pipelines that share a name, the one in the earliest file keeps it.
static void renameNamesakes(Namespace &Space) {
  llvm::StringSet<> Given;
  for (auto &[Name, Namesakes] : Space.Launchable)
    for (auto [Index, Item] : llvm::drop_begin(llvm::enumerate(Namesakes))) {
      const std::string Unique = freshName(compose("{}_{}", Name, Index + 1), [&](StringRef Tried) {
        return Space.Launchable.contains(Tried) || Given.contains(Tried);
      });
      Given.insert(Unique);
      Item->UniqueName = Space.Prefix + Unique;
    }
}

SourceFile::SourceFile(StringRef Text, Context &Ctx, Diagnostics &Diags, const TextOptions &Options)
    : Diags(Diags), B(Ctx), Typing(B, Diags), Options(Options),
      Tokens(tokenize(Text, Diags).value_or(std::vector{endOf(Text)})),
      FirstImported(Tokens.size()) {
  if (!Imports.read(Text, Options.SearchPath, Tokens, Diags))
    Tokens = {endOf(Text)};
  findItems();
  for (Namespace &Space : Imports.namespaces())
    renameNamesakes(Space);
}

void SourceFile::findItems() {
  unsigned Braces = 0;
  // The first `@` since the last item. A kernel begins there.
  std::optional<size_t> Attributes;
  for (size_t Index = 0; Index + 2 < Tokens.size(); ++Index) {
    const Token &First = Tokens[Index];
    const Token &Name = Tokens[Index + 1];
    if (First.What == Token::End || First.startsRoutine())
      Braces = 0;
    if (First.is("{") || First.is("}"))
      Braces = First.is("{") ? Braces + 1 : std::max(Braces, 1U) - 1;
    if (First.is("@") && Name.is("lenient"))
      Lenient.insert(Imports.fileOf(Index));
    if (Braces > 0 || First.is(";") || First.What == Token::End)
      Attributes.reset();
    else if (First.is("@") && !Attributes)
      Attributes = Index;
    if (Braces > 0 || Name.What != Token::Name)
      continue;

    const bool IsGenericParameter =
        Index > 0 && (Tokens[Index - 1].is("<") || Tokens[Index - 1].is(","));
    if (First.startsRoutine() || (First.is("const") && !IsGenericParameter) || First.is("type") ||
        (First.is("struct") && (Tokens[Index + 2].is("{") || Tokens[Index + 2].is("<")))) {
      addItem(First.is("kernel") ? Attributes.value_or(Index) : Index, Index);
      Attributes.reset();
    }
  }
}

void SourceFile::addItem(size_t Begin, size_t KeywordAt) {
  const Token &Keyword = Tokens[KeywordAt];
  const Token &Name = Tokens[KeywordAt + 1];
  Namespace &Space = Imports.namespaceOf(Imports.fileOf(Begin));
  Deferred &Item = Items.emplace(Begin, Deferred{Name, Begin, KeywordAt + 1}).first->second;
  Item.UniqueName = Space.Prefix + Name.value();
  if (Keyword.is("kernel") || Keyword.is("pipeline"))
    return addLaunchable(Item, Space);

  auto &Names = Keyword.is("fn")      ? Space.Functions
                : Keyword.is("const") ? Space.Constants
                                      : Space.Types;
  const auto [Entry, IsNew] = Names.try_emplace(Name.value(), &Item);
  // The verifier reports a second function, if both reach it.
  if (!IsNew && (!Keyword.is("fn") || isGeneric(Item) || isGeneric(*Entry->second)))
    Diags.error(Name.loc(), "'{}' is defined twice", Name.value())
        .fix("rename one of them")
        .note(Entry->second->Name.loc(), "the first definition is here");
}

void SourceFile::addLaunchable(Deferred &Item, Namespace &Space) {
  SmallVector<Deferred *, 1> &Namesakes = Space.Launchable[Item.Name.value()];
  if (Namesakes.empty() || Imports.fileOf(Namesakes.back()->Begin) != Imports.fileOf(Item.Begin))
    Namesakes.push_back(&Item);
  // Likewise.
  else if (!isInMainFile(Item) || isGeneric(Item) || isGeneric(*Namesakes.back()))
    Diags.error(Item.Name.loc(), "kernel or pipeline '{}' is defined twice", Item.Name.value())
        .fix("rename one of them")
        .note(Namesakes.back()->Name.loc(), "the first definition is here");
}

} // namespace vyre::text
