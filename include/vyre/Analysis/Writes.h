// What statements define and write.

#ifndef VYRE_ANALYSIS_WRITES_H
#define VYRE_ANALYSIS_WRITES_H

#include "vyre/IR/Module.h"

namespace vyre {

/// What a statement itself declares or assigns, or null.
const Decl *definedBy(const Stmt *S);

/// Whether some async copy has a buffer as its destination.
bool isCopiedInto(const Buffer *Memory, Block Body);

/// Whether a statement of a pipeline, or one inside it, may change a buffer.
bool mayWrite(const Stmt *Root, const Buffer *Memory, const Module &M);

/// The buffer that a `@tree_push` or a `@tree_finish` updates, or null. forEachAccess() does not
/// see it.
const Buffer *treeBufferOf(const Stmt *S);

} // namespace vyre

#endif // VYRE_ANALYSIS_WRITES_H
