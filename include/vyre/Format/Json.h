// Programs as JSON, in and out. docs/json.md describes the format.

#ifndef VYRE_FORMAT_JSON_H
#define VYRE_FORMAT_JSON_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

namespace vyre {

/// Checks structure, names and depth, and leaves the rest to verify(). After an error the module
/// is empty.
Module parseJson(StringRef Text, StringRef FileName, Context &Ctx, Diagnostics &Diags);

void printJson(raw_ostream &OS, const Module &M);
/// With `Files`, the nodes carry their locations.
void printJson(raw_ostream &OS, const Module &M, const Sources *Files);

} // namespace vyre

#endif // VYRE_FORMAT_JSON_H
