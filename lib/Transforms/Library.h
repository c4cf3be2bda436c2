// The operators that are written in the language itself, in the files under Library/.

#ifndef VYRE_LIB_TRANSFORMS_LIBRARY_H
#define VYRE_LIB_TRANSFORMS_LIBRARY_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

#include <map>
#include <tuple>

namespace vyre {

/// Parses each file when it is first needed, once for each type.
class Library {
public:
  explicit Library(Context &Ctx) : Ctx(Ctx) {}

  /// The function `defined_NAME` for an operator on scalars of a type, or null if there is none.
  const Function *find(Op Id, Type Operands);
  const Function *findConversion(Type FromFloat, Type ToInteger);

private:
  const Function *find(StringRef File, StringRef Name, Type T, Type Integer);

  Context &Ctx;
  Diagnostics Diags;
  std::map<std::tuple<StringRef, Type::Kind, Type::Kind>, Module> Parsed;
};

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_LIBRARY_H
