// The `.vyre` language, in and out.

#ifndef VYRE_FORMAT_TEXT_H
#define VYRE_FORMAT_TEXT_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

#include <optional>
#include <string>
#include <vector>

namespace vyre {

/// `-D NAME=VALUE`: replaces the definition of a `const` or a `type`, or gives a generic entry an
/// argument.
struct Definition {
  std::string Name;
  std::string Text;
  /// Set by the parser when the program has such a name.
  bool IsUsed = false;
  /// Otherwise, a name of the program that may have been meant.
  std::string Closest = {};
};

struct TextOptions {
  MutableArrayRef<Definition> Definitions = std::nullopt;
  /// Folders in which to look for an import that is not beside its importer.
  ArrayRef<std::string> SearchPath = std::nullopt;
  /// The entry that will be chosen, since a generic one must be instantiated.
  std::optional<StringRef> Entry = std::nullopt;
  /// Takes the warnings that are worth showing only if the program turns out to have no error.
  std::vector<Diagnostic> *Advice = nullptr;
};

/// Parses text that `Diags.sources()` owns. After an error the module holds what could be read,
/// so that verify() can go on to find more.
Module parseText(StringRef Text, Context &Ctx, Diagnostics &Diags, const TextOptions &Options = {});

/// The text of `std.NAME`.
std::optional<StringRef> standardModule(StringRef Name);
SmallVector<StringRef> standardModuleNames();
/// It goes by the address of the text, so no file can pass for the library by its name.
bool isInStandardLibrary(Location Loc);

void printText(raw_ostream &OS, const Module &M);

/// For messages: "(n + 1) / 2", and "in x: f32[n]".
std::string toString(const Expr *E);
std::string toString(const Decl *Param);

} // namespace vyre

#endif // VYRE_FORMAT_TEXT_H
