#include "Library.h"

#include "vyre/Analysis/Verifier.h"
#include "vyre/Format/Text.h"

#include "llvm/ADT/STLExtras.h"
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

const Function *Library::find(StringRef File, StringRef Name, Type T, Type Integer) {
  const auto [Entry, IsNew] = Parsed.try_emplace({File, T.kind(), Integer.kind()});
  if (IsNew) {
    // Each file is generic in those of these names that it defines.
    std::vector<Definition> Parameters = {
        {"T", toString(T)},
        {"BITS", toString(T.bits())},
        {"MANTISSA_BITS", T == Type::F16   ? "10"
                          : T == Type::F32 ? "23"
                                           : "52"},
        {"Unsigned", toString(Type::integer(T.bits(), /*IsSigned=*/false))},
        {"Integer", toString(Integer)},
        {"MIN", toString(Integer.minimum())},
        {"MAX", toString(Integer.maximum())}};
    Entry->second = parseText(Diags.sources().add(File, sourceOf(File)), Ctx, Diags, Parameters);
    assert(Diags.errorCount() == 0 && verify(Entry->second, Diags) &&
           "the library is valid for all its types");
  }
  const std::vector<const Function *> &Functions = Entry->second.Functions;
  const std::string Wanted = compose("defined_{}", Name);
  const auto Found = llvm::find_if(Functions, [&](const Function *F) { return F->Name == Wanted; });
  return Found == Functions.end() ? nullptr : *Found;
}

const Function *Library::find(Op Id, Type Operands) {
  if (Operands.isInteger())
    return find("Integer", spelling(Id), Operands, Operands);
  return find("Float", spelling(Id), Operands, Type::I32);
}

const Function *Library::findConversion(Type FromFloat, Type ToInteger) {
  return find("Conversion", "conversion", FromFloat, ToInteger);
}

} // namespace vyre
