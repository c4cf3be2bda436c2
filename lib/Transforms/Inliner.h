// Copies the body of a function to the place of a call.

#ifndef VYRE_LIB_TRANSFORMS_INLINER_H
#define VYRE_LIB_TRANSFORMS_INLINER_H

#include "KernelEditor.h"

namespace vyre {

/// Appends the statements of a call whose arguments are still to be evaluated, and returns its
/// value: `false` for a function with no result. `Editor` may
/// be null if the function takes no buffer.
const Expr *inlineCall(const Function *Callee, ArrayRef<const Expr *> Arguments, Builder &B,
                       KernelEditor *Editor);

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_INLINER_H
