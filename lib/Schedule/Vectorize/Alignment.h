// What is known, or must be required, of the sizes for neighbouring elements to make one aligned
// vector.

#ifndef VYRE_LIB_SCHEDULE_VECTORIZE_ALIGNMENT_H
#define VYRE_LIB_SCHEDULE_VECTORIZE_ALIGNMENT_H

#include "Utils/Formula.h"

#include "vyre/Analysis/Forms.h"

#include <optional>

namespace vyre {

inline constexpr unsigned VectorLanes = 4;

class Alignment {
public:
  explicit Alignment(Builder &B) : B(&B) {}

  /// Takes the remainder of a host value by VectorLanes as given.
  void assume(const Expr *OnHost, unsigned Residue) { Residues.emplace_back(OnHost, Residue); }
  /// Takes a form as a multiple of VectorLanes, because peeling has made it one.
  void setAnchor(std::optional<Polynomial> Position) { Anchor = std::move(Position); }
  const std::optional<Polynomial> &anchor() const { return Anchor; }
  /// The remainder of a form by VectorLanes, if that is the same for all values of its atoms.
  std::optional<unsigned> residueOf(const Polynomial &Form, const Forms &Known) const;

  /// Requires what makes a form a multiple of `Unit`, a power of two, if the host can check that.
  bool require(const Polynomial &Form, const Forms &Known, unsigned Unit = VectorLanes);
  /// The host's test of all that has been required.
  Formula condition() const;

private:
  struct Multiple {
    const Expr *OnHost;
    unsigned Unit;
  };

  bool holds(const Polynomial::Term &Summand, const Forms &Known, unsigned Unit) const;
  std::optional<unsigned> residueOf(Atom Factor, const Forms &Known) const;
  std::optional<unsigned> reduce(const Polynomial &Form, const Forms &Known) const;

  Builder *B;
  SmallVector<std::pair<const Expr *, unsigned>, 4> Residues;
  SmallVector<Multiple, 4> Multiples;
  std::optional<Polynomial> Anchor;
};

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_VECTORIZE_ALIGNMENT_H
