// Lists: the buffers `T[..n]`, which grow by `append` up to a capacity.

#ifndef VYRE_ANALYSIS_LISTS_H
#define VYRE_ANALYSIS_LISTS_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

namespace vyre {

/// False for null.
inline bool isList(const Decl *D) {
  const auto *Memory = llvm::dyn_cast_if_present<Buffer>(D);
  return Memory && Memory->IsList;
}

bool takesList(const Routine &R);

/// A capacity says little about the work, so the element count rests on lists only without this.
bool bindsPlainBuffer(const Kernel &K);

/// Whether a parameter is a list whose argument may have any capacity. It may unless a size of the
/// routine has to follow from it.
bool takesAnyCapacity(const Routine &R, const Buffer *Param);

void verifyListDeclaration(const Buffer *List, Diagnostics &Diags);

/// The rules for what a statement does with lists, without its blocks.
void verifyListUses(const Stmt *S, bool IsOnHost, Diagnostics &Diags);

/// Says whether the argument suits the parameter, as far as lists go.
bool verifyListArgument(const Decl *Param, const Expr *Argument, StringRef Callee,
                        Diagnostics &Diags);

} // namespace vyre

#endif // VYRE_ANALYSIS_LISTS_H
