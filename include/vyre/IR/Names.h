// Chooses the names under which declarations are written out.

#ifndef VYRE_IR_NAMES_H
#define VYRE_IR_NAMES_H

#include "vyre/IR/Module.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

#include <string>

namespace vyre {

/// Every declaration keeps its name, unless a use of another one would then resolve to it. That
/// happens only after a pass has moved code, and such a declaration gets a numbered name.
class NameTable {
public:
  explicit NameTable(const Routine &R);

  StringRef operator[](const Decl *D) const;

private:
  llvm::DenseMap<const Decl *, std::string> Renamed;
};

/// `Base`, or `Base_N` for the first N that makes it a name which `IsTaken` does not know.
std::string freshName(StringRef Base, function_ref<bool(StringRef)> IsTaken);

} // namespace vyre

#endif // VYRE_IR_NAMES_H
