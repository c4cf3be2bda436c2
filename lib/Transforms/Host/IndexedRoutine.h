// Makes a kernel or a pipeline take a whole buffer and a position where it took a part. The
// position is a leading index, so the other indices keep their bounds and no offset needs any
// alignment.
//   before: kernel k(in w: f32[m, n]) { ... w[i, j] ... len(w) ... }
//   after:  kernel k(in w: f32[w_parts, m, n], w_parts: u32, w_part: u32) {
//             ... w[w_part, i, j] ... m * n ... }

#ifndef VYRE_LIB_TRANSFORMS_HOST_INDEXEDROUTINE_H
#define VYRE_LIB_TRANSFORMS_HOST_INDEXEDROUTINE_H

#include "vyre/IR/Builder.h"

namespace vyre {

enum class Indexing : uint8_t {
  /// By an index for each dimension.
  ByAxis,
  /// By one index, although the buffer has several dimensions.
  Flat,
  /// Both ways, or as the operand of a call or an intrinsic, which takes no leading index.
  Other,
};

Indexing indexingOf(const Buffer *Param, const Routine &R, const Module &M);

struct IndexedParameter {
  const Buffer *Param;
  Indexing How;
  /// `Param`, or an earlier parameter of the same shape that is a part of the same buffer. The two
  /// then become one, since no launch may pass a written buffer twice.
  const Buffer *SharedWith;
};

/// What a parameter of the new routine takes, in the terms of a parameter of the old one.
struct ArgumentSource {
  enum class Kind : uint8_t { Same, Whole, PartCount, Position, Length };

  const Decl *New;
  Kind What;
  const Decl *Old;
};

struct IndexedRoutine {
  /// A draft, for Builder::finish().
  Routine Code;
  ArrayRef<const Expr *> Grid;
  SmallVector<ArgumentSource> Sources;
};

/// `Grid` is spelt out for a kernel, and empty for a pipeline.
IndexedRoutine indexParameters(const Routine &R, ArrayRef<const Expr *> Grid,
                               ArrayRef<IndexedParameter> Indexed, Builder &B);

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_HOST_INDEXEDROUTINE_H
