// Delta debugging (Zeller and Hildebrandt, "Simplifying and Isolating Failure-Inducing Input") on
// the lists of routines and statements, then greedy edits of single nodes, until nothing changes.

#include "vyre/Reduce/Reduce.h"
#include "Edits.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

#include <type_traits>

namespace vyre {
namespace reducing {
namespace {

class Reducer {
public:
  Reducer(const Module &Original, function_ref<bool(const Module &)> IsInteresting,
          const llvm::DenseSet<const Node *> *Editable, Context &Ctx)
      : Original(Original), IsInteresting(IsInteresting), Editable(Editable), B(Ctx) {}

  Module run() {
    Best = applyEdits(Original, Accepted, B).value_or(Candidate());
    for (size_t Before = ~Steps; Before != Steps;) {
      Before = Steps;
      dropInChunks(&Candidate::Routines,
                   [](Edits &More, const Routine *R) { More.DroppedRoutines.insert(R); });
      dropInChunks(&Candidate::Stmts, [](Edits &More, const Stmt *S) { More.Stmts[S] = {}; });
      for (const Stmt *S : remaining(&Candidate::Stmts))
        simplify(S);
      for (const Expr *E : remaining(&Candidate::Exprs))
        simplify(E);
      for (const KernelClause &Part : remaining(&Candidate::Clauses))
        attempt([&](Edits &More) { More.DroppedClauses.insert(Part); });
      dropInChunks(&Candidate::Params,
                   [](Edits &More, const Decl *Param) { More.DroppedParams.insert(Param); });
    }
    return Steps == 0 ? Original : Best.Program;
  }

private:
  bool isEditable(const Node *N) const { return !Editable || Editable->contains(N); }

  template <typename Part>
  std::vector<Part> remaining(std::vector<Part> Candidate::*Kind) const {
    std::vector<Part> Parts = Best.*Kind;
    if constexpr (std::is_convertible_v<Part, const Node *>)
      std::erase_if(Parts, [&](const Node *N) { return !isEditable(N); });
    return Parts;
  }

  bool attempt(function_ref<void(Edits &)> Add) {
    Edits Tried = Accepted;
    Add(Tried);
    // Most candidates are refused, and their nodes need not outlive that.
    Context Scratch;
    Builder OnTrial(Scratch);
    if (const std::optional<Candidate> Trial = applyEdits(Original, Tried, OnTrial);
        !Trial || !IsInteresting(Trial->Program))
      return false;
    Accepted = std::move(Tried);
    Best = applyEdits(Original, Accepted, B).value_or(Candidate());
    ++Steps;
    return true;
  }

  /// Tries halves, then quarters, and so on. It starts from the end, so that uses go before what
  /// they use. Dropping a part leaves the list before it as it was.
  template <typename Part>
  void dropInChunks(std::vector<Part> Candidate::*Kind, auto Drop) {
    for (size_t Chunk = (remaining(Kind).size() + 1) / 2; Chunk > 0; Chunk /= 2) {
      const std::vector<Part> Parts = remaining(Kind);
      for (ArrayRef<Part> Rest = Parts; !Rest.empty();) {
        const ArrayRef<Part> Tail = Rest.take_back(Chunk);
        Rest = Rest.drop_back(Tail.size());
        attempt([&](Edits &More) {
          for (const Part Each : Tail)
            Drop(More, Each);
        });
      }
    }
  }

  /// Inlining must not make the program larger.
  bool isWorthInlining(const LetStmt *Let) const {
    const auto IsUse = [&](const Expr *E) { return asVariable(E) == Let->variable(); };
    const Expr *Value = Let->value();
    while (const Expr *Simpler = Accepted.Exprs.lookup(Value))
      Value = Simpler;
    return Let->variable()->Role != VariableKind::Derived &&
           (isa<LiteralExpr, BuiltinExpr>(Value) || llvm::count_if(Best.Exprs, IsUse) == 1);
  }

  void simplify(const Stmt *S) {
    if (!llvm::is_contained(Best.Stmts, S))
      return;
    if (const auto *Let = dyn_cast<LetStmt>(S); Let && isWorthInlining(Let))
      attempt([&](Edits &More) { More.Inlined.insert(S); });
    // Out of its loop, a jump would leave another one.
    for (const Block Body : S->blocks())
      if (!Body.empty() &&
          !(S->isLoop() && summarize(Body).has(Effect::Breaks | Effect::Continues)) &&
          attempt([&](Edits &More) { More.Stmts[S] = Body; }))
        return;
  }

  void simplify(const Expr *E) {
    if (isa<LiteralExpr>(E) || asBuffer(E) || !E->type().isValue() || Constants.contains(E) ||
        !llvm::is_contained(Best.Exprs, E))
      return;
    ExprList Simpler = {B.constant(E->type(), 0), B.constant(E->type(), 1)};
    Constants.insert(Simpler.begin(), Simpler.end());
    addParts(E, E->type(), Simpler);
    for (const Expr *Instead : Simpler)
      if (attempt([&](Edits &More) { More.Exprs[E] = Instead; }))
        return;
  }

  /// The outermost parts of an expression that have a type.
  void addParts(const Expr *Whole, Type T, ExprList &Parts) const {
    for (const Expr *Part : Whole->operands())
      if (Part->type() == T && isEditable(Part) && !asBuffer(Part))
        Parts.push_back(Part);
      else
        addParts(Part, T, Parts);
  }

  const Module &Original;
  function_ref<bool(const Module &)> IsInteresting;
  const llvm::DenseSet<const Node *> *Editable;
  Builder B;
  /// Those that edits bring in. A vector is no literal, and would give way to its like for ever.
  llvm::DenseSet<const Expr *> Constants;
  Edits Accepted;
  Candidate Best;
  size_t Steps = 0;
};

} // namespace
} // namespace reducing

Module reduce(const Module &Original, Context &Ctx,
              function_ref<bool(const Module &)> IsInteresting,
              const llvm::DenseSet<const Node *> *Editable) {
  return reducing::Reducer(Original, IsInteresting, Editable, Ctx).run();
}

} // namespace vyre
