// For the passes that cannot wait for expand-trees.

#ifndef VYRE_LIB_TRANSFORMS_LEGALIZE_EXPANDTREES_H
#define VYRE_LIB_TRANSFORMS_LEGALIZE_EXPANDTREES_H

#include "vyre/IR/Builder.h"

namespace vyre {

/// Replaces `@tree_push` and `@tree_finish` by loads and stores.
Block expandTreeSteps(Block Body, Builder &B);

/// The same for a pipeline. The host has no `local` memory, so each level becomes a variable, as
/// does each result of an inlined call.
Block expandHostTrees(Block Body, Builder &B);

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_LEGALIZE_EXPANDTREES_H
