// Warns of valid programs that quietly do less than their authors meant.

#ifndef VYRE_ANALYSIS_PITFALLS_H
#define VYRE_ANALYSIS_PITFALLS_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

namespace vyre {

/// For a verified module with an entry, before any pass.
void warnOfPitfalls(const Module &M, Diagnostics &Diags);

} // namespace vyre

#endif // VYRE_ANALYSIS_PITFALLS_H
