#include "Choose/Conditions.h"

#include "Contraction/TileChoice.h"
#include "Convolution/Halo.h"

#include "vyre/Analysis/Launches.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>
#include <cmath>

namespace vyre {
namespace {

using Relation = SizeCondition::Relation;

const Variable *findInteger(const Kernel &K, StringRef Name) {
  for (const Decl *Named : namesOf(K))
    if (Named->Name == Name && isa<Variable>(Named) && Named->Ty.isInteger() &&
        !Named->Ty.isVector())
      return cast<Variable>(Named);
  return nullptr;
}

/// Each condition narrows the sizes that a schedule serves, so this takes few.
class ResidueFinder {
public:
  ResidueFinder(const Kernel &K, LoopNest &Nest, const Profile &Sample, Builder &B)
      : K(K), Nest(Nest), Sample(Sample), B(B), Aligned(B) {}

  /// Adds what settles the part of a form that has sizes in it, if anything does.
  void settle(const Polynomial &Form) {
    const Alignment Before = Aligned;
    const size_t Mark = Found.size();
    Polynomial Sized;
    for (size_t Degree = 1; Degree <= Polynomial::MaxDegree; ++Degree)
      for (const Polynomial::Term &Summand : Form.terms())
        if (Summand.atoms().size() == Degree)
          Sized = Sized + settle(Summand);
    if (Aligned.residueOf(Sized, Nest.Known))
      return;
    Aligned = Before;
    Found.resize(Mark);
  }

  std::vector<SizeCondition> Found;

private:
  Polynomial settle(const Polynomial::Term &Summand) {
    Polynomial Product = Summand.Coefficient;
    SmallVector<std::pair<unsigned, const Expr *>> Sizes;
    for (const Atom Factor : Summand.atoms()) {
      Product = Product * Polynomial::of(Factor);
      const Expr *OnHost = Nest.Known.hostValueOf(Factor, B);
      if (const std::optional<Int128> Given =
              OnHost && Sample.knows(OnHost) ? Sample.valueOf(OnHost) : std::nullopt;
          Given >= 0)
        Sizes.emplace_back(*Given % VectorLanes, OnHost);
    }
    // A multiple settles a product alone, and two even numbers do together.
    std::ranges::stable_sort(
        Sizes, {}, [](const auto &Size) { return std::pair(Size.first % 2, Size.first); });
    for (const auto &[Residue, OnHost] : Sizes)
      if (!Aligned.residueOf(Product, Nest.Known) &&
          !Aligned.residueOf(Nest.Known.ofHost(OnHost), Nest.Known))
        add(OnHost, Residue);
    return Sizes.empty() ? 0 : Product;
  }

  void add(const Expr *OnHost, unsigned Residue) {
    const auto Same = llvm::find_if(Nest.Axes, [&](const Axis &Each) {
      return Each.Extent && isSameOnHost(Each.Extent, OnHost);
    });
    const Variable *Named = asVariable(OnHost);
    const bool IsExtent = Same != Nest.Axes.end();
    if (Named &&
        (Named->Role != VariableKind::Derived || (!IsExtent && findInteger(K, Named->Name))))
      Found.push_back({{Named->Name.str()}, false, Relation::Residue, Residue});
    else if (IsExtent)
      Found.push_back({{Same->Name}, true, Relation::Residue, Residue});
    else
      return;
    Aligned.assume(OnHost, Residue);
  }

  const Kernel &K;
  LoopNest &Nest;
  const Profile &Sample;
  Builder &B;
  Alignment Aligned;
};

} // namespace

std::vector<SizeCondition> conditionsFor(const Kernel &K, LoopNest &Nest, const Mapping &Plan,
                                         const Profile &Sample, const CostModel &Model,
                                         bool IsTypical, Builder &B) {
  if (!Nest.Open.MayRequire)
    return {};
  if (findTiledAxis(Plan))
    return conditionsOfTile(
        K, Nest, Plan, [&](const Expr *OnHost) { return Sample.valueOf(OnHost).value_or(1); }, B);
  ResidueFinder Residues(K, Nest, Sample, B);
  if (stagesHalo(Plan.Axes)) {
    for (const AccessProfile &Each : Sample.Accesses)
      if (Each.Use.How == MemoryAccess::Kind::Store)
        Residues.settle(Nest.Known.positionOf(Each.Use));
    Residues.settle(Nest.Known.ofHost(Nest.Axes[Plan.firstGridAxis()].Extent));
    return std::move(Residues.Found);
  }
  IndexAnalysis &Known = Nest.Known;
  for (const AccessProfile *Use : Model.vectorAccesses(Plan)) {
    const Buffer *Memory = Use->Use.Place.Target;
    Residues.settle(Known.positionOf(Use->Use));
    if (Use->Use.Indices.size() > 1)
      Residues.settle(Known.ofHost(Memory->Shape.back()));
    else if (!Use->Use.Place.isUnchecked(0) || Plan.transposedAxis())
      Residues.settle(Known.lengthOf(Memory));
  }
  const SmallVector<const AccessProfile *> Peeled = Model.storesWithHeads(Plan);
  for (const AccessProfile *Use : Peeled)
    Residues.settle(Known.positionOf(Use->Use) - Known.positionOf(Peeled.front()->Use));
  // The rest of a flat grid costs a few threads, and is not worth a second variant.
  const bool IsFlat = Plan.GridAxes == 1 && !Plan.isCooperative();
  for (auto [Index, Each] : llvm::enumerate(Nest.Axes)) {
    const Expr *Extent = Each.isGrid() ? Each.Extent : Each.Loops.front()->Levels.back()->end();
    // Rows that a thread takes together share more where none of them needs a guard.
    const bool IsAdjacent = Each.isGrid() && Index != Plan.firstGridAxis() && Model.hasHalo() &&
                            Plan.Axes[Index].Unroll > 1 && Plan.Axes[Index].Unroll <= VectorLanes;
    if ((Plan.Axes[Index].Vector > 1 || IsAdjacent) && Each.Extent && !(IsFlat && Each.isGrid()) &&
        Sample.valueOf(Extent).value_or(1) % VectorLanes == 0)
      Residues.settle(Known.ofHost(Extent));
  }

  std::vector<SizeCondition> Where = std::move(Residues.Found);
  for (auto [Index, Each] : llvm::enumerate(Nest.Axes)) {
    if (!Each.Extent || asInteger(Each.Extent))
      continue;
    const auto IsTree = [](const Loop *Counted) { return Counted->Carries.Tree; };
    // The counter of a tree has a register for each bit of its steps. Three more cost 5%.
    const uint64_t Bound =
        std::bit_ceil(static_cast<uint64_t>(Model.iterationsOf(Index))) * (IsTypical ? 4 : 1);
    if (Model.isHeld(Plan, Index))
      Where.push_back({{Each.Name}, true, Relation::AtMost, Plan.Axes[Index].span()});
    else if (llvm::any_of(Each.Loops, IsTree) && Bound <= INT32_MAX)
      Where.push_back({{Each.Name}, true, Relation::AtMost, Bound});
  }
  return Where;
}

std::vector<SizeCondition> rangeOf(const LoopNest &Nest, const Mapping &Plan,
                                   const CostModel &Model, TypicalShape Shape, bool IsGeneral) {
  // Below this much work a launch takes no time whatever it does.
  constexpr uint64_t LeastWork = 1 << 17, LeastShared = 1 << 13, MostFewRows = 512;
  std::vector<SizeCondition> Where;
  SizeCondition Rows{{}, true, Relation::AtMost, MostFewRows};
  SizeCondition Work{{}, true, Relation::AtLeast, Plan.isCooperative() ? LeastShared : LeastWork};
  for (auto [Index, Each] : llvm::enumerate(Nest.Axes)) {
    const AxisSchedule &How = Plan.Axes[Index];
    if (Each.isGrid())
      Rows.Names.push_back(Each.Name);
    if (Each.Extent && (Each.isGrid() || (How.isSplit() && Work.Names.size() == Plan.GridAxes)))
      Work.Names.push_back(Each.Name);
    if (!Each.Extent || asInteger(Each.Extent) || Nest.Axes.size() == 1)
      continue;
    // Most of a tile should not be empty.
    const uint64_t Least =
        Shape.hasFewRows() && !Each.isGrid()      ? uint64_t{How.span()} * How.Groups / 8
        : Each.isGrid() && !Plan.transposedAxis() ? How.Vector * How.Unroll
                                                  : std::min(How.span() / 4, 16U);
    if (Least > 1)
      Where.push_back({{Each.Name}, true, Relation::AtLeast, Least});
    if (!IsGeneral && !Shape.hasFewRows() && !Each.isGrid() && !Model.isHeld(Plan, Index))
      Where.push_back({{Each.Name},
                       true,
                       Relation::AtMost,
                       std::bit_ceil(static_cast<uint64_t>(Model.iterationsOf(Index))) * 2});
  }
  if (Shape.hasFewRows())
    Where.push_back(Rows);
  if (llvm::all_of(Nest.Axes, [](const Axis &Each) { return Each.Extent; }))
    Where.push_back(Work);
  return Where;
}

SizeSample constantsOf(const Kernel &K, ArrayRef<SizeCondition> Where) {
  SizeSample Constants;
  for (const SizeCondition &Each : Where) {
    const Variable *Named = Each.CountsAxes ? nullptr : findInteger(K, Each.Names.front());
    if (Named && Each.Test == Relation::Equals && Named->Role != VariableKind::Derived &&
        Named->Ty.holds(Each.Number))
      Constants.try_emplace(Each.Names.front(), Value::fromInteger(Named->Ty, Each.Number));
  }
  return Constants;
}

std::vector<Axis> axesAsWritten(const Kernel &K) {
  std::vector<Axis> Axes;
  for (const Expr *Extent : K.Grid)
    Axes.push_back({{AxisNames[Axes.size()]}, Extent});
  return Axes;
}

/// Null after an error.
static const Expr *subjectOf(const SizeCondition &Test, const Kernel &K, ArrayRef<Axis> Axes,
                             PassContext &Context) {
  Builder &B = Context.B;
  if (!Test.CountsAxes) {
    const Variable *Named = findInteger(K, Test.Names.front());
    if (Named && Named->Ty.holds(Test.Number))
      return B.ref(Named);
    Context.Diags
        .error(Test.Loc, "'{}' has no size or integer scalar '{}' that can be {}", K.Name,
               Test.Names.front(), Test.Number)
        .fix("name one, or write 'extent(AXIS)'");
    return nullptr;
  }
  ExprHandle Product = ExprHandle::of(B, 1);
  for (const std::string &Name : Test.Names) {
    const Axis *Found = llvm::find_if(Axes, [&](const Axis &Each) { return Each.Name == Name; });
    if (Found == Axes.end() || !Found->Extent) {
      Context.Diags
          .error(Test.Loc, "'{}' has no axis '{}' whose extent the host knows", K.Name, Name)
          .fix("leave the condition out");
      return nullptr;
    }
    Product = Product * Found->Extent;
  }
  return Product;
}

ResolvedConditions resolveConditions(const Kernel &K, ArrayRef<Axis> Axes,
                                     ArrayRef<SizeCondition> Where, PassContext &Context) {
  ResolvedConditions Resolved;
  for (const SizeCondition &Each : Where) {
    const Expr *Subject = subjectOf(Each, K, Axes, Context);
    if (!Subject)
      continue;
    const ExprHandle Tested(Context.B, Subject);
    switch (Each.Test) {
    case Relation::Equals:
      Resolved.Tests.push_back(Tested.equals(Each.Number));
      break;
    case Relation::AtLeast:
      Resolved.Tests.push_back(Tested >= Each.Number);
      break;
    case Relation::AtMost:
      Resolved.Tests.push_back(Tested <= Each.Number);
      Resolved.Facts.Bounds.emplace_back(Subject, Each.Number);
      break;
    case Relation::Residue:
      Resolved.Tests.push_back((Tested % Each.Modulus).equals(Each.Number));
      if (Each.Modulus % VectorLanes == 0)
        Resolved.Facts.Residues.emplace_back(Subject, Each.Number % VectorLanes);
      if (Each.Modulus != VectorLanes && Each.Number == 0)
        Resolved.Facts.Multiples.emplace_back(Subject, Each.Modulus);
      break;
    }
  }
  return Resolved;
}

} // namespace vyre
