#include "Prover.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>

namespace vyre {

/// A proof looks at this many of the newest facts about an atom, and takes this many steps in all.
constexpr size_t FactsTried = 8;
constexpr unsigned StepsPerProof = 150;

Polynomial Prover::newAtom(Interval Range, bool IsHostValue, ArrayRef<Polynomial> Cases) {
  Atoms.push_back({Range, Cases.vec(), {}});
  return Polynomial::of((IsHostValue ? 0 : FirstDeviceAtom) + Atoms.size());
}

void Prover::assume(const Polynomial &Fact) {
  if (!Fact.isValid() || Fact.highestAtom() == 0)
    return;
  std::vector<Polynomial> &Facts = Atoms[indexOf(Fact.highestAtom())].Facts;
  if (llvm::is_contained(ArrayRef(Facts).take_back(FactsTried), Fact))
    return;
  Facts.push_back(Fact);
  Assumed.push_back(Fact.highestAtom());
}

void Prover::forgetSince(size_t Mark) {
  for (; Assumed.size() > Mark; Assumed.pop_back())
    Atoms[indexOf(Assumed.back())].Facts.pop_back();
}

static bool isBounded(Int128 End) {
  return End > -Interval::Unbounded && End < Interval::Unbounded;
}

/// A product of interval ends, in which an unbounded end acts as an infinity.
static Int128 multiplyEnds(Int128 Left, Int128 Right) {
  if (Left == 0 || Right == 0)
    return 0;
  const Int128 Product = checkedMul(Left, Right).value_or(Interval::Unbounded);
  if (isBounded(Left) && isBounded(Right) && isBounded(Product))
    return Product;
  return (Left < 0) == (Right < 0) ? Interval::Unbounded : -Interval::Unbounded;
}

static Interval multiply(Interval Left, Interval Right) {
  const Int128 First = multiplyEnds(Left.Min, Right.Min);
  const Int128 Last = multiplyEnds(Left.Max, Right.Max);
  if (Left.Min == Left.Max)
    return {std::min(First, Last), std::max(First, Last)};
  const auto [Min, Max] = std::minmax(
      {First, Last, multiplyEnds(Left.Min, Right.Max), multiplyEnds(Left.Max, Right.Min)});
  return {Min, Max};
}

Interval Prover::intervalOf(const Polynomial &P) const {
  if (!P.isValid())
    return {};
  Interval Sum{0, 0};
  for (const Polynomial::Term &Summand : P.terms()) {
    Interval Product{Summand.Coefficient, Summand.Coefficient};
    for (const Atom Factor : Summand.Factors) {
      if (Factor == 0)
        break;
      Product = multiply(Product, Atoms[indexOf(Factor)].Range);
    }
    Sum.Min =
        isBounded(Sum.Min) && isBounded(Product.Min) ? Sum.Min + Product.Min : -Interval::Unbounded;
    Sum.Max =
        isBounded(Sum.Max) && isBounded(Product.Max) ? Sum.Max + Product.Max : Interval::Unbounded;
  }
  return Sum;
}

/// A goal without the highest atom that implies `Goal`, given `Fact`. Invalid if there is none.
/// `InGoal` is the leading factor of the goal.
Polynomial Prover::eliminate(const Polynomial &Goal, const Polynomial &InGoal,
                             const Polynomial &Fact) const {
  const Polynomial InFact = Fact.leadingFactor();
  if (InGoal.isValid() && InGoal == InFact)
    return Goal - Fact;
  const std::optional<Int128> Weight = InFact.asConstant();
  if (!Weight || !isBounded(*Weight))
    return Polynomial::invalid();
  const Int128 Sign = *Weight < 0 ? -1 : 1;
  const std::optional<Int128> Multiple = InGoal.asConstant();
  const Interval Range = Multiple ? Interval{*Multiple, *Multiple} : intervalOf(InGoal);
  if (Sign > 0 ? Range.Min < 0 : Range.Max > 0)
    return Polynomial::invalid();
  // Over the integers, Scale * Goal > -Scale is enough.
  const Int128 Scale = *Weight * Sign;
  const auto Subtract = [&](const Polynomial &From) {
    return Multiple && isBounded(*Multiple) ? From.plus(Fact, -Sign * *Multiple)
                                            : From.plus(Fact * InGoal, -Sign);
  };
  return Scale == 1 ? Subtract(Goal) : Subtract(Polynomial(Scale - 1).plus(Goal, Scale));
}

bool Prover::search(const Polynomial &Goal, unsigned &Steps) const {
  if (!Goal.isValid() || ++Steps > StepsPerProof)
    return false;
  const Interval Range = intervalOf(Goal);
  if (Range.Min >= 0 || Range.Max < 0 || Goal.highestAtom() == 0)
    return Range.Min >= 0;

  const Polynomial Highest = Polynomial::of(Goal.highestAtom());
  const Polynomial InGoal = Goal.leadingFactor();
  const Knowledge &Known = Atoms[indexOf(Goal.highestAtom())];
  const auto FollowsFrom = [&](const Polynomial &Fact) {
    return search(eliminate(Goal, InGoal, Fact), Steps);
  };
  const auto HoldsIn = [&](const Polynomial &Case) {
    return search(Goal + (Case - Highest) * InGoal, Steps);
  };
  return llvm::any_of(llvm::reverse(ArrayRef(Known.Facts).take_back(FactsTried)), FollowsFrom) ||
         (!Known.Cases.empty() && llvm::all_of(Known.Cases, HoldsIn)) ||
         (isBounded(Known.Range.Min) && FollowsFrom(Highest - Known.Range.Min)) ||
         (isBounded(Known.Range.Max) && FollowsFrom(Known.Range.Max - Highest));
}

bool Prover::proves(const Polynomial &Goal) const {
  unsigned Steps = 0;
  return search(Goal, Steps);
}

} // namespace vyre
