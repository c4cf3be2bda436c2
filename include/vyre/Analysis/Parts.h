// Parts of buffers as arguments, as in `layer(weights[k], x, y)`. A part is a load that stands for
// a buffer parameter, and its indices are the leading ones.

#ifndef VYRE_ANALYSIS_PARTS_H
#define VYRE_ANALYSIS_PARTS_H

#include "vyre/Analysis/Launches.h"

namespace vyre {

struct BufferPart {
  const Buffer *Param;
  const Buffer *Whole;
  ArrayRef<const Expr *> Indices;
  /// Has the extents that the indices leave, or one element. No statement declares it.
  const Buffer *View;
};

/// The argument as a part, or null.
inline const LoadExpr *asPart(const Decl *Param, const Expr *Argument) {
  return isa<Buffer>(Param) ? dyn_cast<LoadExpr>(Argument) : nullptr;
}

/// The buffer that an argument names, or that it is a part of. Null for a value.
const Buffer *passedBuffer(const Decl *Param, const Expr *Argument);

/// Whether a statement is a launch with a part among its arguments.
bool passesPart(const Stmt *S, const Module &M);

/// Puts the view of each part in its place, so that sizes and shapes follow as for any buffer.
SmallVector<BufferPart> viewParts(LaunchArguments &Given, Builder &B);

} // namespace vyre

#endif // VYRE_ANALYSIS_PARTS_H
