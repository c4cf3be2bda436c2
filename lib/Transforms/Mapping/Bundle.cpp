#include "Bundle.h"

#include "ElementTable.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/Plan/ElementCount.h"
#include "vyre/Support/Error.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

class Bundler : public Rewriter {
public:
  Bundler(ArrayRef<Pack> Packs, BundleContext &Shared, Builder &B)
      : Rewriter(B), Packs(Packs), Shared(Shared), Known(Shared.Known), Needs(Shared.Needs),
        Editor(Shared.Editor), Table(Packs, Known) {}

  void run() {
    for (const Quad &Neighbours : Table.quads())
      appendLoads(Neighbours);
    for (const Pack &Piece : Packs)
      appendIf(guardOf(&Piece), B, [&] {
        Current = &Piece;
        rewriteStmts(Piece.Body);
        for (const Quad &Neighbours : Table.quads())
          appendStores(Neighbours, Piece);
      });
  }

  const Expr *rewriteExpr(const Expr *E) override {
    const Element *Read = Table.find(Current, E);
    if (!Read)
      return rewriteOperands(E);
    const Expr *Held = B.at(E->loc()).ref(Read->Held);
    // A store out of bounds is lost.
    if (!Table.mayFollowStore(E))
      return Held;
    const Formula IsInside = isInside(*Read, Read->Indices, 1);
    const Type Mask = Type(Type::Bool).withLanes(E->type().lanes());
    return Formula(B, Mask.isVector() ? B.vector(Mask, {IsInside})
                                      : static_cast<const Expr *>(IsInside))
        .select(Held, B.constant(E->type(), 0));
  }

  void rewriteStmt(const Stmt *S) override {
    const Element *Written = Table.find(Current, S);
    if (!Written)
      return rewriteChildren(S);
    B.assign(Written->Held, rewriteExpr(cast<StoreStmt>(S)->value()));
    if (Written->IsChanged)
      B.assign(Written->IsChanged, B.boolean(true));
  }

private:
  Formula guardOf(const Pack *Piece) {
    return Piece && Piece->Guard ? Formula(B, Piece->Guard) : Formula::truth(B, true);
  }

  ExprList indicesOf(const Element &Place) {
    ExprList Indices;
    for (auto [Form, T] : llvm::zip(Place.Indices, Place.IndexTypes))
      Indices.push_back(Known.spell(Form, T, B));
    return Indices;
  }

  Formula extentOf(const Element &Place, size_t Axis) {
    return {B, Place.Indices.size() == 1 ? lengthOf(Place.Memory, B)
                                         : Editor.extentOf(Place.Memory, Axis)};
  }

  /// Whether `Count` aligned elements, from the given indices on, are all in bounds.
  Formula isInside(const Element &Model, ArrayRef<Polynomial> Indices, unsigned Count) {
    Formula All = Formula::truth(B, true);
    for (auto [Axis, Form] : llvm::enumerate(Indices)) {
      Formula Limit = extentOf(Model, Axis);
      if (Model.IndexTypes[Axis] == Type::I32)
        Limit = Limit.atMost(1U << 31);
      if (Axis + 1 == Indices.size() && Count > 1 && !endsOnVector(Model))
        Limit = Limit.atLeast(Count - 1) - (Count - 1);
      All = All & (Formula(B, Known.spell(Form, Type::U32, B)) <
                   Editor.derive(compose("{}_limit", Model.Memory->Name), Limit));
    }
    return All;
  }

  /// Whether each vector of a buffer is either wholly in bounds or wholly out.
  bool endsOnVector(const Element &Model) {
    return !Needs->hasAnchor() &&
           (Model.Indices.size() > 1 || Needs->holds(Known.lengthOf(Model.Memory), Known));
  }

  bool canBeVector(const Quad &Neighbours, const Element &Model) {
    if (!Needs || Model.Memory->Ty.isVector())
      return false;
    if (Needs->hasAnchor()) {
      Polynomial Position = Neighbours.Indices[0];
      for (size_t Axis = 1; Axis < Neighbours.Indices.size(); ++Axis)
        Position = Position * Known.ofHost(Model.Memory->Shape[Axis]) + Neighbours.Indices[Axis];
      if (!Needs->followsAnchor(Position, Known))
        return false;
    } else {
      Alignment Tried = *Needs;
      const bool RowsAlign = Model.Indices.size() == 1 ||
                             Tried.require(Known.ofHost(Model.Memory->Shape.back()), Known);
      if (!RowsAlign || !Tried.require(Neighbours.Indices.back(), Known))
        return false;
      *Needs = Tried;
    }
    ++Shared.Vectors;
    return true;
  }

  const Expr *vectorIndexOf(const Quad &Neighbours, const Element &Model) {
    const auto Index = [&](size_t Axis) {
      return Formula(B, Known.spell(Neighbours.Indices[Axis], Type::U32, B));
    };
    Formula Position = Index(0);
    for (size_t Axis = 1; Axis < Neighbours.Indices.size(); ++Axis)
      Position = Position * extentOf(Model, Axis) + Index(Axis);
    return Position / VectorLanes;
  }

  /// Defines a variable for what memory holds where a condition does, and for zero elsewhere.
  const Variable *loadIf(Formula Condition, StringRef Name, const Expr *Load) {
    if (Condition.is(true))
      return B.var(Name, Load);
    const Variable *Loaded = B.var(Name, B.constant(Load->type(), 0));
    B.ifThen(Condition, [&] { B.assign(Loaded, Load); });
    return Loaded;
  }

  const Expr *loadOf(const Element &Place) { return B.load({Place.Memory}, indicesOf(Place)); }

  const Variable *loadVector(const Quad &Neighbours, ArrayRef<Element *> Loaded) {
    const Element &Model = *Loaded.front();
    const bool HasOneLoader =
        llvm::all_of(Loaded, [&](const Element *Lane) { return Lane->Loader == Model.Loader; });
    const Formula IsWanted = guardOf(HasOneLoader ? Model.Loader : nullptr);
    const Expr *Whole =
        B.load(Access::unchecked(Model.Memory, VectorLanes), vectorIndexOf(Neighbours, Model));
    const Formula IsInside = isInside(Model, Neighbours.Indices, VectorLanes);
    const std::string Name = compose("{}_vector", Model.Memory->Name);
    if (endsOnVector(Model))
      return loadIf(IsWanted & IsInside, Name, Whole);

    ExprList Lanes;
    for (const Element *Lane : Neighbours.Lanes)
      Lanes.push_back(Lane && Lane->IsLoaded ? loadOf(*Lane) : B.constant(Model.Memory->Ty, 0));
    const Variable *Vector = B.var(Name, B.constant(Whole->type(), 0));
    appendIf(IsWanted, B, [&] {
      B.ifElse(IsInside, B.block([&] { B.assign(Vector, Whole); }),
               B.block([&] { B.assign(Vector, B.vector(Vector->Ty, Lanes)); }));
    });
    return Vector;
  }

  /// Where an element is remembered for later bundles, or null.
  const Variable **keptValueOf(const Element &Place) {
    const auto MayMove = [&](const Polynomial &Index) {
      return !Known.isFixed(Index,
                            [](const Variable *Input) { return Input->Role == VariableKind::Var; });
    };
    if (!Shared.Kept || Place.Memory->isWritable() || llvm::any_of(Place.Indices, MayMove))
      return nullptr;
    const Expr *Guard = Place.Loader ? Place.Loader->Guard : nullptr;
    return &(*Shared.Kept)[{Place.Memory, Guard, Place.Indices, Place.IndexTypes}];
  }

  void appendLoads(const Quad &Neighbours) {
    for (Element *Place : Neighbours.Lanes)
      if (const Variable **Kept = Place ? keptValueOf(*Place) : nullptr)
        Place->Held = *Kept;
    SmallVector<Element *, VectorLanes> Loaded;
    llvm::copy_if(Neighbours.Lanes, std::back_inserter(Loaded),
                  [](const Element *Lane) { return Lane && Lane->IsLoaded && !Lane->Held; });
    if (!Loaded.empty())
      B.at(Loaded.front()->Loc);
    const Variable *Vector = Loaded.size() > 1 && canBeVector(Neighbours, *Loaded.front())
                                 ? loadVector(Neighbours, Loaded)
                                 : nullptr;

    for (auto [Lane, Place] : llvm::enumerate(Neighbours.Lanes)) {
      if (!Place || Place->Held)
        continue;
      const std::string Name = compose("{}_element", Place->Memory->Name);
      Place->Held = !Place->IsLoaded ? B.var(Name, B.constant(Place->Memory->Ty, 0))
                    : Vector         ? B.var(Name, B.lane(B.ref(Vector), Lane))
                                     : loadIf(guardOf(Place->Loader), Name, loadOf(*Place));
      if (const Variable **Kept = keptValueOf(*Place))
        *Kept = Place->Held;
      if (Place->Storer && !Place->IsAlwaysStored)
        Place->IsChanged = B.var(compose("{}_changed", Place->Memory->Name), B.boolean(false));
    }
  }

  Formula isChanged(const Element &Place) {
    return Place.IsChanged ? Formula(B, Place.IsChanged) : Formula::truth(B, true);
  }

  void appendStores(const Quad &Neighbours, const Pack &Piece) {
    SmallVector<Element *, VectorLanes> Stored;
    llvm::copy_if(Neighbours.Lanes, std::back_inserter(Stored),
                  [&](const Element *Lane) { return Lane && Lane->Storer == &Piece; });
    if (Stored.empty())
      return;
    const Element &Model = *Stored.front();
    B.at(Model.Loc);
    const auto StoreSingly = [&] {
      for (const Element *Place : Stored)
        appendIf(isChanged(*Place), B,
                 [&] { B.store({Place->Memory}, indicesOf(*Place), B.ref(Place->Held)); });
    };
    if (Stored.size() < VectorLanes || !canBeVector(Neighbours, Model)) {
      Shared.StoresSingly |= !Piece.IsAlone;
      return StoreSingly();
    }

    Formula AllChanged = Formula::truth(B, true);
    ExprList Lanes;
    for (const Element *Place : Stored) {
      AllChanged = AllChanged & isChanged(*Place);
      Lanes.push_back(B.ref(Place->Held));
    }
    const Block Whole = B.block([&] {
      B.store(Access::unchecked(Model.Memory, VectorLanes), vectorIndexOf(Neighbours, Model),
              B.vector(Model.Memory->Ty.withLanes(VectorLanes), Lanes));
    });
    B.ifElse(AllChanged & isInside(Model, Neighbours.Indices, VectorLanes), Whole,
             AllChanged.is(true) && endsOnVector(Model) ? Block() : B.block(StoreSingly));
  }

  ArrayRef<Pack> Packs;
  BundleContext &Shared;
  Forms &Known;
  Alignment *Needs;
  KernelEditor &Editor;
  ElementTable Table;
  const Pack *Current = nullptr;
};

} // namespace

void appendBundle(ArrayRef<Pack> Packs, BundleContext &Shared, Builder &B) {
  Bundler(Packs, Shared, B).run();
}

} // namespace vyre
