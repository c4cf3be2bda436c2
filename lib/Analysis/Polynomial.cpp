#include "vyre/Analysis/Polynomial.h"

#include <algorithm>
#include <functional>

namespace vyre {

Polynomial::Polynomial(Int128 Constant) { add({{}, Constant}); }

Polynomial Polynomial::of(Atom Unknown) {
  Polynomial Result;
  Result.add({{Unknown}, 1});
  return Result;
}

Polynomial Polynomial::invalid() {
  Polynomial Result;
  Result.IsValid = false;
  return Result;
}

void Polynomial::add(const Term &Addend) {
  if (Addend.Coefficient == 0)
    return;
  auto *Place = std::ranges::lower_bound(Terms, Addend.Factors, std::greater(), &Term::Factors);
  if (Place == Terms.end() || Place->Factors != Addend.Factors) {
    Terms.insert(Place, Addend);
    IsValid &= Terms.size() <= MaxTerms;
    return;
  }
  const std::optional<Int128> Sum = checkedAdd(Place->Coefficient, Addend.Coefficient);
  IsValid &= Sum.has_value();
  Place->Coefficient = Sum.value_or(0);
  if (Place->Coefficient == 0)
    Terms.erase(Place);
}

std::optional<Int128> Polynomial::asConstant() const {
  if (!IsValid || highestAtom() != 0)
    return std::nullopt;
  return Terms.empty() ? 0 : Terms.front().Coefficient;
}

Polynomial Polynomial::leadingFactor() const {
  Polynomial Factor;
  for (Term Leading : Terms) {
    if (Leading.Factors[0] != highestAtom())
      break;
    if (Leading.Factors[1] == highestAtom())
      return invalid();
    std::shift_left(Leading.Factors.begin(), Leading.Factors.end(), 1);
    Leading.Factors.back() = 0;
    Factor.add(Leading);
  }
  return Factor;
}

std::pair<Polynomial, Polynomial> Polynomial::divide(const Polynomial &Divisor) const {
  if (!IsValid || !Divisor.IsValid || Divisor.Terms.size() != 1)
    return {invalid(), invalid()};
  const Term &By = Divisor.Terms.front();
  Polynomial Quotient, Rest;
  for (const Term &Summand : Terms) {
    if (Summand.Coefficient % By.Coefficient != 0 ||
        !std::ranges::includes(Summand.atoms(), By.atoms(), std::greater())) {
      Rest.add(Summand);
      continue;
    }
    Term Divided{{}, Summand.Coefficient / By.Coefficient};
    std::ranges::set_difference(Summand.atoms(), By.atoms(), Divided.Factors.begin(),
                                std::greater());
    Quotient.add(Divided);
  }
  return {Quotient, Rest};
}

Polynomial operator+(const Polynomial &Left, const Polynomial &Right) {
  Polynomial Sum = Left;
  for (const Polynomial::Term &Addend : Right.Terms)
    Sum.add(Addend);
  return Sum.IsValid && Right.IsValid ? Sum : Polynomial::invalid();
}

Polynomial operator*(const Polynomial &Left, const Polynomial &Right) {
  Polynomial Product;
  for (const Polynomial::Term &First : Left.Terms) {
    for (const Polynomial::Term &Second : Right.Terms) {
      std::array<Atom, 2 * Polynomial::MaxDegree> Factors{};
      std::ranges::merge(First.Factors, Second.Factors, Factors.begin(), std::greater());
      const std::optional<Int128> Coefficient = checkedMul(First.Coefficient, Second.Coefficient);
      if (!Coefficient || Factors[Polynomial::MaxDegree] != 0)
        return Polynomial::invalid();
      Polynomial::Term Merged{{}, *Coefficient};
      std::copy_n(Factors.begin(), Polynomial::MaxDegree, Merged.Factors.begin());
      Product.add(Merged);
    }
  }
  return Product.IsValid && Left.IsValid && Right.IsValid ? Product : Polynomial::invalid();
}

} // namespace vyre
