// Polynomials with integer coefficients over numbered unknowns.

#ifndef VYRE_ANALYSIS_POLYNOMIAL_H
#define VYRE_ANALYSIS_POLYNOMIAL_H

#include "vyre/Support/Int128.h"
#include "vyre/Support/LLVM.h"

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <utility>

namespace vyre {

/// An unknown integer. 0 is none.
using Atom = uint32_t;

/// Small on purpose: arithmetic that outgrows the limits gives an invalid polynomial, which stays
/// invalid and about which nothing can be proved.
class Polynomial {
public:
  static constexpr size_t MaxDegree = 6;
  static constexpr size_t MaxTerms = 12;

  struct Term {
    /// Highest first, padded with 0.
    std::array<Atom, MaxDegree> Factors;
    Int128 Coefficient;

    ArrayRef<Atom> atoms() const {
      return ArrayRef(Factors).take_while([](Atom Factor) { return Factor != 0; });
    }
    auto operator<=>(const Term &) const = default;
  };

  Polynomial(Int128 Constant = 0); // NOLINT(google-explicit-constructor): `X - 1` should read so.
  static Polynomial of(Atom Unknown);
  static Polynomial invalid();

  bool isValid() const { return IsValid; }
  /// Highest first.
  ArrayRef<Term> terms() const { return Terms; }
  std::optional<Int128> asConstant() const;
  Int128 constantTerm() const {
    return Terms.empty() || Terms.back().Factors[0] != 0 ? 0 : Terms.back().Coefficient;
  }
  /// The terms that a single term divides, divided by it, and the other terms. Both are invalid if
  /// the divisor is not a single term.
  std::pair<Polynomial, Polynomial> divide(const Polynomial &Divisor) const;
  Atom highestAtom() const { return Terms.empty() ? 0 : Terms.front().Factors[0]; }
  /// The C in `C * highestAtom() + Rest`. Invalid if that atom has a higher power.
  Polynomial leadingFactor() const;

  /// `*this + Other * Scale`, in one sweep. A proof spends most of its time here.
  Polynomial plus(const Polynomial &Other, Int128 Scale) const;

  friend Polynomial operator+(const Polynomial &Left, const Polynomial &Right) {
    return Left.plus(Right, 1);
  }
  friend Polynomial operator-(const Polynomial &Left, const Polynomial &Right) {
    return Left.plus(Right, -1);
  }
  friend Polynomial operator*(const Polynomial &Left, const Polynomial &Right);

  bool operator==(const Polynomial &Other) const = default;
  bool operator<(const Polynomial &Other) const { return Terms < Other.Terms; }

private:
  void add(const Term &Addend);

  SmallVector<Term, 4> Terms;
  bool IsValid = true;
};

} // namespace vyre

#endif // VYRE_ANALYSIS_POLYNOMIAL_H
