// Spells out the bounds rule. Afterwards every access has one unchecked `u32` index.
//   before: b[k] = a[i, @unchecked j];
//   after:  var loaded = 0.0; if i < h { loaded = a[@unchecked i * w + j]; }
//           if k < len(b) { b[@unchecked k] = loaded; }

#include "vyre/Transforms/Utils/KernelEditor.h"

#include "vyre/Analysis/ElementCount.h"
#include "vyre/Analysis/Writes.h"
#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

class AccessGuard : public Rewriter {
public:
  AccessGuard(KernelEditor &Editor, Builder &B) : Rewriter(B), Editor(Editor) {}

  const Expr *rewriteExpr(const Expr *E) override {
    const std::optional<MemoryAccess> Found = accessOf(E);
    if (!Found)
      return rewriteOperands(E);
    const Guarded Flat = guard(*Found);
    const Expr *Reached = B.withAccess(E, Flat.Place, Flat.Operands);
    if (!Flat.Condition)
      return Reached;
    const Variable *Result =
        B.var(compose("{}_value", Flat.Place.Target->Name), B.constant(E->type(), 0));
    B.ifThen(Flat.Condition, [&] { B.assign(Result, Reached); });
    return B.ref(Result);
  }

  void rewriteStmt(const Stmt *S) override {
    const std::optional<MemoryAccess> Found =
        isa<EvalStmt>(S) ? accessOf(S->operand(0)) : accessOf(S);
    if (!Found)
      return rewriteChildren(S);
    const Guarded Flat = guard(*Found);
    const auto Reach = [&] {
      if (isa<StoreStmt>(S))
        B.store(Flat.Place, Flat.Operands[0], Flat.Operands[1]);
      else
        B.eval(B.withAccess(S->operand(0), Flat.Place, Flat.Operands));
    };
    Flat.Condition ? B.ifThen(Flat.Condition, Reach) : Reach();
  }

  void rewriteStmts(Block Body) override {
    for (auto [Index, S] : llvm::enumerate(Body)) {
      B.at(S->loc());
      if (Index > 0 && isPredicatedLoad(Body[Index - 1], S))
        appendWithOneTest(cast<IfStmt>(S));
      else
        rewriteStmt(S);
    }
  }

private:
  /// `var v = 0; if c { v = a[i]; }`, as the vectorizer writes it.
  bool isPredicatedLoad(const Stmt *Before, const Stmt *S) {
    const auto *Branch = dyn_cast<IfStmt>(S);
    if (!Branch || Branch->thenBody().size() != 1 || !Branch->elseBody().empty() ||
        !isa<LetStmt>(Before) || Branch->condition()->has(Effect::ReadsMemory | Effect::Observable))
      return false;
    const auto *Assign = dyn_cast<AssignStmt>(Branch->thenBody().front());
    const auto OnlyComputes = [](const Expr *E) {
      return !E->has(Effect::ReadsMemory | Effect::Observable | Effect::SeesSubgroup);
    };
    return Assign && Assign->variable() == declaredBy(Before) && isa<LoadExpr>(Assign->value()) &&
           llvm::all_of(Assign->value()->operands(), OnlyComputes) &&
           isSameTree(Before->operand(0), B.constant(Assign->variable()->Ty, 0));
  }

  /// Under one test a load is predicated. Under two NVIDIA's driver branches, and may then wait for
  /// each load before it starts the next.
  void appendWithOneTest(const IfStmt *S) {
    const auto *Assign = cast<AssignStmt>(S->thenBody().front());
    const Guarded Flat = guard(*accessOf(Assign->value()));
    B.ifThen(Flat.Condition ? B.op(Op::And, S->condition(), Flat.Condition) : S->condition(), [&] {
      B.assign(Assign->variable(), B.withAccess(Assign->value(), Flat.Place, Flat.Operands));
    });
  }

  struct Guarded {
    Access Place;
    /// The flat index, then the values.
    ExprList Operands;
    /// Null where the access cannot be out of bounds.
    const Expr *Condition;
  };

  Guarded guard(const MemoryAccess &Found) {
    const Buffer *Memory = Found.Place.Target;
    const size_t Rank = Found.Indices.size();
    ExprList Operands = rewriteInOrder(Found.Site->operands());
    B.at(Found.Site->loc());
    // An index is used twice, and a value must have its effects even if the access does not happen.
    if (!Found.Place.isWhollyUnchecked(Rank))
      for (auto [Position, Operand] : llvm::enumerate(Operands))
        if (Position < Rank ? !Operand->operands().empty()
                            : Found.Site->has(Effect::Atomic | Effect::SeesSubgroup))
          Operand = B.once(Position < Rank ? "index" : "value", Operand);

    ExprList Checks;
    const Expr *Flat = nullptr;
    for (auto [Axis, Index] : llvm::enumerate(ArrayRef(Operands).take_front(Rank))) {
      const auto Extent = [&, Axis = Axis] {
        return Rank == 1 ? lengthOf(Memory, B) : Editor.extentOf(Memory, Axis);
      };
      if (!Found.Place.isUnchecked(Axis))
        addChecks(Index, Extent(), Checks);
      const Expr *Position = convert(Index, Type::U32);
      Flat = Flat ? B.op(Op::Add, B.op(Op::Mul, Flat, Extent()), Position) : Position;
    }
    Operands.erase(Operands.begin() + 1, Operands.begin() + static_cast<ptrdiff_t>(Rank));
    Operands.front() = Flat;
    return {Access::unchecked(Memory, Found.Place.Lanes), Operands,
            Checks.empty() ? nullptr : allOf(Checks, B)};
  }

  const Expr *convert(const Expr *E, Type To) { return E->type() == To ? E : B.cast(To, E); }

  void addChecks(const Expr *Index, const Expr *Extent, ExprList &Checks) {
    if (Index->type().isSigned())
      Checks.push_back(B.op(Op::Ge, Index, B.constant(Index->type(), 0)));
    const Type Wide = Index->type().bits() > 32 ? Type::U64 : Type::U32;
    Checks.push_back(B.op(Op::Lt, {convert(Index, Wide), convert(Extent, Wide)}));
  }

  KernelEditor &Editor;
};

} // namespace

const Kernel *guardAccesses(const Kernel *K, PassContext &Context) {
  KernelEditor Editor(K, Context.B);
  return Editor.finish(AccessGuard(Editor, Context.B).rewrite(K->Body));
}

} // namespace vyre
