#include "Alignment.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

bool Alignment::isRequired(const Expr *OnHost) const {
  return OnHost &&
         llvm::any_of(Multiples, [&](const Expr *Other) { return isSameTree(Other, OnHost); });
}

bool Alignment::holds(const Polynomial::Term &Summand, const Forms &Known) const {
  return Summand.Coefficient % VectorLanes == 0 || llvm::any_of(Summand.atoms(), [&](Atom Factor) {
           return isRequired(Known.hostValueOf(Factor, *B));
         });
}

bool Alignment::holds(const Polynomial &Form, const Forms &Known) const {
  return Form.isValid() && llvm::all_of(Form.terms(), [&](const Polynomial::Term &Summand) {
           return holds(Summand, Known);
         });
}

bool Alignment::require(const Polynomial &Form, const Forms &Known) {
  const size_t Before = Multiples.size();
  // In `z*h*w + y*w` the shorter term asks for w, which serves the longer one too.
  for (size_t Degree = 1; Degree <= Polynomial::MaxDegree; ++Degree)
    for (const Polynomial::Term &Summand : Form.terms())
      for (const Atom Factor : Summand.atoms())
        if (const Expr *OnHost = Known.hostValueOf(Factor, *B);
            OnHost && Summand.atoms().size() == Degree && !holds(Summand, Known))
          Multiples.push_back(OnHost);
  if (holds(Form, Known))
    return true;
  Multiples.resize(Before);
  return false;
}

bool Alignment::require(const Expr *OnHost) {
  if (const std::optional<Int128> Constant = asInteger(OnHost))
    return *Constant % VectorLanes == 0;
  if (!isRequired(OnHost))
    Multiples.push_back(OnHost);
  return true;
}

Formula Alignment::condition() const {
  Formula All = Formula::truth(*B, true);
  for (const Expr *OnHost : Multiples)
    All = All & (Formula(*B, OnHost) % VectorLanes).equals(0);
  return All;
}

} // namespace vyre
