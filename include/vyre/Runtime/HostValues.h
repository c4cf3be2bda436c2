// What the host knows of a run so far: sizes, scalars, derived values and the lengths of buffers.

#ifndef VYRE_RUNTIME_HOSTVALUES_H
#define VYRE_RUNTIME_HOSTVALUES_H

#include "vyre/IR/Evaluate.h"
#include "vyre/Support/Error.h"

#include "llvm/ADT/DenseMap.h"

#include <cstdint>

namespace vyre {

/// The variables, and the buffers under `len`, that host expressions mention, each once.
SmallVector<const Decl *> mentionedIn(ArrayRef<const Expr *> Expressions);

class HostValues {
public:
  /// The value of a buffer is its length, which only for a file may pass a `u32`.
  void set(const Decl *Named, Value Known) { Values[Named] = Known; }
  bool knows(const Decl *Named) const { return Values.contains(Named); }
  Value get(const Decl *Named) const { return Values.at(Named); }

  /// Those of mentionedIn() that have no value.
  SmallVector<const Decl *> unknownsOf(ArrayRef<const Expr *> Expressions) const;

  /// As evaluateOnHost(), for an expression with no unknowns.
  Expected<Value> evaluate(const Expr *E) const;
  /// Likewise for an extent or a count, which must fit `u32` whatever its integer type.
  Expected<uint32_t> evaluateCount(const Expr *E) const;

  RankPlace Place;

private:
  llvm::DenseMap<const Decl *, Value> Values;
};

} // namespace vyre

#endif // VYRE_RUNTIME_HOSTVALUES_H
