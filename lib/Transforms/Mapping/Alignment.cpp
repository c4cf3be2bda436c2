#include "Alignment.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

bool Alignment::holds(const Polynomial::Term &Summand, const Forms &Known, unsigned Unit) const {
  return Summand.Coefficient % Unit == 0 || llvm::any_of(Summand.atoms(), [&](Atom Factor) {
           const Expr *OnHost = Known.hostValueOf(Factor, *B);
           return OnHost && llvm::any_of(Multiples, [&](const Multiple &Required) {
                    return Required.Unit >= Unit && isSameTree(Required.OnHost, OnHost);
                  });
         });
}

bool Alignment::holds(const Polynomial &Form, const Forms &Known, unsigned Unit) const {
  return Form.isValid() && llvm::all_of(Form.terms(), [&](const Polynomial::Term &Summand) {
           return holds(Summand, Known, Unit);
         });
}

bool Alignment::require(const Polynomial &Form, const Forms &Known, unsigned Unit) {
  const size_t Before = Multiples.size();
  // In `z*h*w + y*w` the shorter term asks for w, which serves the longer one too.
  for (size_t Degree = 1; Degree <= Polynomial::MaxDegree; ++Degree)
    for (const Polynomial::Term &Summand : Form.terms())
      for (const Atom Factor : Summand.atoms())
        if (const Expr *OnHost = Known.hostValueOf(Factor, *B);
            OnHost && Summand.atoms().size() == Degree && !holds(Summand, Known, Unit))
          Multiples.push_back({OnHost, Unit});
  if (holds(Form, Known, Unit))
    return true;
  Multiples.resize(Before);
  return false;
}

Formula Alignment::condition() const {
  Formula All = Formula::truth(*B, true);
  for (const Multiple &Each : Multiples) {
    const auto Implies = [&](const Multiple &Other) {
      return Other.Unit > Each.Unit && isSameTree(Other.OnHost, Each.OnHost);
    };
    if (llvm::none_of(Multiples, Implies))
      All = All & (Formula(*B, Each.OnHost) % Each.Unit).equals(0);
  }
  return All;
}

} // namespace vyre
