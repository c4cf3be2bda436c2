// What the sizes must be for four neighbouring elements to make one aligned vector.

#ifndef VYRE_LIB_TRANSFORMS_ALIGNMENT_H
#define VYRE_LIB_TRANSFORMS_ALIGNMENT_H

#include "Formula.h"

#include "vyre/Analysis/Forms.h"

namespace vyre {

inline constexpr unsigned VectorLanes = 4;

/// Gathers the host values that have to be multiples of VectorLanes.
class Alignment {
public:
  explicit Alignment(Builder &B) : B(&B) {}

  /// Whether a form is a multiple of VectorLanes under what has been required.
  bool holds(const Polynomial &Form, const Forms &Known) const;
  /// Requires what makes a form such a multiple, if the host can check that.
  bool require(const Polynomial &Form, const Forms &Known);
  /// Likewise for a host expression.
  bool require(const Expr *OnHost);

  /// The host's test of all that has been required.
  Formula condition() const;

private:
  bool isRequired(const Expr *OnHost) const;
  bool holds(const Polynomial::Term &Summand, const Forms &Known) const;

  Builder *B;
  ExprList Multiples;
};

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_ALIGNMENT_H
