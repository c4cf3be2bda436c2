// The rules that hold for text alone. They give a kernel the grid that its shapes show, and refuse
// valid programs that would quietly do less than their authors meant. JSON, VIR0 and what a pass
// makes are taken as they are.

#ifndef VYRE_ANALYSIS_LINT_H
#define VYRE_ANALYSIS_LINT_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

namespace vyre {

/// Applies the rules to the strict routines of a verified module.
Module lint(const Module &M, Context &Ctx, Diagnostics &Diags);

/// Whether the rules would change or refuse a module, so that its text must say `@lenient;`.
bool needsLenience(const Module &M);

} // namespace vyre

#endif // VYRE_ANALYSIS_LINT_H
