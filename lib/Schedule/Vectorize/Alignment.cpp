#include "Alignment.h"

#include "vyre/Analysis/Launches.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

std::optional<unsigned> Alignment::residueOf(Atom Factor, const Forms &Known) const {
  const Expr *OnHost = Known.hostValueOf(Factor, *B);
  if (!OnHost)
    return std::nullopt;
  for (const auto &[Subject, Residue] : Residues)
    if (isSameOnHost(Subject, OnHost))
      return Residue;
  for (const Multiple &Required : Multiples)
    if (Required.Unit >= VectorLanes && isSameTree(Required.OnHost, OnHost))
      return 0;
  return std::nullopt;
}

/// Terms may cancel once the residues are put in, as in `y * w + y * 2` where `w % 4` is 2.
std::optional<unsigned> Alignment::reduce(const Polynomial &Form, const Forms &Known) const {
  Polynomial Reduced;
  for (const Polynomial::Term &Summand : Form.terms()) {
    Polynomial Product = Summand.Coefficient % VectorLanes;
    for (const Atom Factor : Summand.atoms()) {
      if (Product == 0)
        break;
      const std::optional<unsigned> Residue = residueOf(Factor, Known);
      Product = Product * (Residue ? Polynomial(*Residue) : Polynomial::of(Factor));
    }
    Reduced = Reduced + Product;
  }
  const auto Varies = [](const Polynomial::Term &Summand) {
    return !Summand.atoms().empty() && Summand.Coefficient % VectorLanes != 0;
  };
  if (!Form.isValid() || !Reduced.isValid() || llvm::any_of(Reduced.terms(), Varies))
    return std::nullopt;
  return static_cast<unsigned>(Reduced.constantTerm() & (VectorLanes - 1));
}

std::optional<unsigned> Alignment::residueOf(const Polynomial &Form, const Forms &Known) const {
  const std::optional<unsigned> Plain = reduce(Form, Known);
  return Plain || !Anchor ? Plain : reduce(Form - *Anchor, Known);
}

bool Alignment::holds(const Polynomial::Term &Summand, const Forms &Known, unsigned Unit) const {
  return Summand.Coefficient % Unit == 0 || llvm::any_of(Summand.atoms(), [&](Atom Factor) {
           const Expr *OnHost = Known.hostValueOf(Factor, *B);
           return OnHost && llvm::any_of(Multiples, [&](const Multiple &Required) {
                    return Required.Unit >= Unit && isSameTree(Required.OnHost, OnHost);
                  });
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
  if (Form.isValid() && llvm::all_of(Form.terms(), [&](const Polynomial::Term &Summand) {
        return holds(Summand, Known, Unit);
      }))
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
