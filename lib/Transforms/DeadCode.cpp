// Drops the statements on which nothing observable depends.
//   before: var a = 1; a += 1; let b = atomic_add(x[0], 1);        after: atomic_add(x[0], 1);

#include "Canonicalize.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <vector>

namespace vyre {
namespace {

/// Marks from the observable statements outwards: a live statement needs the statement around it
/// and the declarations that it mentions, and a live declaration needs all that define it.
class Liveness {
public:
  explicit Liveness(Block Body) {
    collect(Body, nullptr);
    while (!Worklist.empty()) {
      const auto Found = Needs.find(Worklist.back());
      Worklist.pop_back();
      if (Found != Needs.end())
        for (const void *Needed : Found->second)
          mark(Needed);
    }
  }

  bool isLive(const void *StmtOrDecl) const { return Live.contains(StmtOrDecl); }

private:
  void mark(const void *Item) {
    if (Item && Live.insert(Item).second)
      Worklist.push_back(Item);
  }

  void collect(Block Body, const Stmt *Parent) {
    for (const Stmt *S : Body) {
      const auto *Assign = dyn_cast<AssignStmt>(S);
      if (const Decl *Defined = Assign ? Assign->variable() : declaredBy(S))
        Needs[Defined].push_back(S);
      SmallVector<const void *, 4> &Own = Needs[S];
      Own.push_back(Parent);
      forEachMention(S, [&](const Decl *Mentioned) { Own.push_back(Mentioned); });

      const bool OperandsAct =
          llvm::any_of(S->operands(), [](const Expr *E) { return E->has(Effect::Observable); });
      if (OperandsAct ||
          !isa<LetStmt, AssignStmt, DeclareStmt, EvalStmt, IfStmt, ForStmt, BlockStmt>(S))
        mark(S);
      for (const Block Inner : S->blocks())
        collect(Inner, S);
    }
  }

  llvm::DenseMap<const void *, SmallVector<const void *, 4>> Needs;
  llvm::DenseSet<const void *> Live;
  std::vector<const void *> Worklist;
};

class Sweeper : public Rewriter {
public:
  Sweeper(Builder &B, Block Body) : Rewriter(B), Marks(Body) {}

  const Expr *rewriteExpr(const Expr *E) override { return E; }

  void rewriteStmt(const Stmt *S) override {
    if (!Marks.isLive(S))
      return;
    const auto *Let = dyn_cast<LetStmt>(S);
    if (Let && !Marks.isLive(Let->variable()) && isa<AtomicExpr, CallExpr>(Let->value()))
      return B.eval(Let->value());
    rewriteChildren(S);
  }

private:
  Liveness Marks;
};

} // namespace

Block removeDeadCode(Block Body, Builder &B) { return Sweeper(B, Body).rewrite(Body); }

} // namespace vyre
