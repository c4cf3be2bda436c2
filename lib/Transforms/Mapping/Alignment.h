// What the sizes must be for neighbouring elements to make one aligned vector.

#ifndef VYRE_LIB_TRANSFORMS_MAPPING_ALIGNMENT_H
#define VYRE_LIB_TRANSFORMS_MAPPING_ALIGNMENT_H

#include "Utils/Formula.h"

#include "vyre/Analysis/Forms.h"

namespace vyre {

inline constexpr unsigned VectorLanes = 4;

/// Gathers the host values that have to be multiples of a power of two.
class Alignment {
public:
  explicit Alignment(Builder &B) : B(&B) {}

  /// Whether a form is a multiple of `Unit` under what has been required.
  bool holds(const Polynomial &Form, const Forms &Known, unsigned Unit = VectorLanes) const;
  /// Requires what makes a form such a multiple, if the host can check that.
  bool require(const Polynomial &Form, const Forms &Known, unsigned Unit = VectorLanes);
  /// The host's test of all that has been required.
  Formula condition() const;

  /// An anchor is a position that the code itself has made a multiple of VectorLanes. It serves in
  /// the place of requirements.
  void setAnchor(const Polynomial &Position) { Anchor = Position; }
  bool hasAnchor() const { return Anchor.has_value(); }
  bool followsAnchor(const Polynomial &Position, const Forms &Known) const {
    return holds(Position - *Anchor, Known);
  }

private:
  struct Multiple {
    const Expr *OnHost;
    unsigned Unit;
  };

  bool holds(const Polynomial::Term &Summand, const Forms &Known, unsigned Unit) const;

  Builder *B;
  SmallVector<Multiple, 4> Multiples;
  std::optional<Polynomial> Anchor;
};

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_MAPPING_ALIGNMENT_H
