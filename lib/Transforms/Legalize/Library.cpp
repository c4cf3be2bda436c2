#include "Library.h"

#include "vyre/Analysis/Verifier.h"
#include "vyre/Format/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

#include <cassert>

namespace vyre {

static StringRef sourceOf(StringRef File) {
  return llvm::StringSwitch<StringRef>(File)
#define VYRE_LIBRARY_FILE(Name, Text) .Case(Name, Text)
#include "LibrarySources.inc"
#undef VYRE_LIBRARY_FILE
      ;
}

static SmallVector<StringRef> filesFor(Type T) {
  if (T.isInteger())
    return {"Integer"};
  const bool IsDouble = T == Type::F64;
  return {"Float",
          "Conversion",
          "Exponential",
          "Logarithm",
          "Trigonometry",
          IsDouble ? "F64" : "F32",
          IsDouble ? "F64Tables" : "F32Tables"};
}

static bool isInName(char C) { return llvm::isAlnum(C) || C == '_'; }

/// The text of each `fn` and `const` by its name. An item starts in the first column.
using Items = llvm::StringMap<StringRef>;

static Items itemsFor(Type T) {
  Items Found;
  StringRef *Open = nullptr;
  for (const StringRef File : filesFor(T))
    for (const StringRef Line : llvm::split(sourceOf(File), '\n')) {
      if (Line.starts_with("fn ") || Line.starts_with("const "))
        Open = &(Found[Line.split(' ').second.take_while(isInName)] = Line);
      else if (Line.starts_with(" ") || Line == "}")
        *Open = StringRef(Open->begin(), Line.end() - Open->begin());
    }
  return Found;
}

/// Moves an item to the end of `Text`, after those that it mentions.
static void moveWithUses(StringRef Name, Items &Unused, std::string &Text) {
  const StringRef Item = Unused.lookup(Name);
  if (!Unused.erase(Name))
    return;
  for (const StringRef Line : llvm::split(Item, '\n'))
    for (StringRef Rest = Line.split("//").first; !Rest.empty();
         Rest = Rest.drop_while(isInName).drop_until(isInName))
      moveWithUses(Rest.take_while(isInName), Unused, Text);
  Text += compose("{}\n", Item);
}

static std::string parametersFor(Type T, Type Integer) {
  const unsigned MantissaBits = T == Type::F16 ? 10 : T == Type::F32 ? 23 : 52;
  return compose("type T = {}; type Unsigned = {}; const BITS = {}; const MANTISSA_BITS = {};\n"
                 "type Integer = {}; const MIN = {}; const MAX = {};\n",
                 T, Type::integer(T.bits(), /*IsSigned=*/false), T.bits(), MantissaBits, Integer,
                 Integer.minimum(), Integer.maximum());
}

const Function *Library::get(StringRef Name, Type T, Type Integer) {
  const Function *&Known = Parsed[{Name, T.kind(), Integer.kind()}];
  if (Known)
    return Known;
  std::string Text = parametersFor(T, T.isInteger() ? T : Integer);
  Text += compose("const EXP2_KEEPS_NAN = {};\n", exp2KeepsNan(Device) ? "true" : "false");
  Items Unused = itemsFor(T);
  moveWithUses(compose("defined_{}", Name), Unused, Text);
  const Module Needed = parseText(Diags.sources().add("library", Text), Ctx, Diags);
  assert(Diags.errorCount() == 0 && verify(Needed, Diags) && !Needed.Functions.empty() &&
         "the library has every operator that expand-ops asks for");
  return Known = Needed.Functions.back();
}

} // namespace vyre
