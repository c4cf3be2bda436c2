// `reduce(OP, j in a..b, TERM)`. The IR has no node for it, so the reader turns it into a loop.

#ifndef VYRE_LIB_FORMAT_TEXT_REDUCE_H
#define VYRE_LIB_FORMAT_TEXT_REDUCE_H

#include "vyre/IR/Builder.h"

#include "llvm/ADT/DenseMap.h"

namespace vyre::text {

/// The `j in a..b step s` of a `for` or a `reduce`.
struct CountedRange {
  const Variable *Counter;
  const Expr *Begin, *End, *Step;
};

/// The reductions of one routine. Each is a placeholder until the whole body is parsed, because
/// only then is it known where its loop must run: under a `&&`, or on each test of a `while`.
class PendingReductions {
public:
  const Expr *add(Op Combine, const CountedRange &Range, const Expr *Element, Builder &B);
  bool holds(const Expr *E) const;
  /// Replaces each placeholder by its loop.
  Block expand(Block Body, Builder &B) const;

private:
  class Expander;
  struct Pending {
    Op Combine;
    const Variable *Counter;
  };

  /// By the variable for the result, which is the first operand of the placeholder. No text can
  /// name it, so nothing else is taken for one.
  llvm::DenseMap<const Variable *, Pending> ByResult;
};

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_REDUCE_H
