// Expressions that need statements: `reduce(OP, j in a..b, TERM)`, and a value that follows a few
// statements. The IR has a node for neither, so the reader writes them out.

#ifndef VYRE_LIB_FORMAT_TEXT_PLACEHOLDERS_H
#define VYRE_LIB_FORMAT_TEXT_PLACEHOLDERS_H

#include "vyre/IR/Builder.h"

#include "llvm/ADT/DenseMap.h"

namespace vyre::text {

/// The `j in a..b step s` of a `for` or a `reduce`.
struct CountedRange {
  const Variable *Counter;
  const Expr *Begin, *End, *Step;
};

/// Those of one routine. Each is a placeholder until the whole body is parsed, because only then is
/// it known where its statements must run: under a `&&`, or on each test of a `while`.
class Placeholders {
public:
  const Expr *addReduction(Op Combine, const CountedRange &Range, const Expr *Element, Builder &B);
  const Expr *addSequence(Block Prelude, const Expr *Result, Builder &B);
  bool holds(const Expr *E) const;
  /// The value of a sequence, or any other expression itself.
  const Expr *resultOf(const Expr *E) const;
  /// Replaces each placeholder by its statements.
  Block expand(Block Body, Builder &B) const;

private:
  class Expander;
  struct Pending {
    Op Combine;
    const Variable *Counter;
  };

  /// By the variable that is the first operand of the placeholder, and the result of a reduction.
  /// No text can name it, so nothing else is taken for one.
  llvm::DenseMap<const Variable *, Pending> Reductions;
  llvm::DenseMap<const Variable *, Block> Preludes;
};

} // namespace vyre::text

#endif // VYRE_LIB_FORMAT_TEXT_PLACEHOLDERS_H
