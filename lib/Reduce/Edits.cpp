#include "Edits.h"

#include "vyre/Analysis/Verifier.h"
#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::reducing {
namespace {

class Editor : public Rewriter {
public:
  Editor(const Module &Original, const Edits &Wanted, Builder &B)
      : Rewriter(B), Original(Original), Wanted(Wanted) {}

  std::optional<Candidate> run() {
    Module &Edited = Result.Program;
    for (const Function *F : Original.Functions)
      if (keeps(F))
        Edited.Functions.push_back(Callees[F] = edit(*F));
    for (const Kernel *K : Original.Kernels)
      if (keeps(K))
        Edited.Kernels.push_back(editKernel(K));
    for (const Pipeline *P : Original.Pipelines)
      if (keeps(P))
        Edited.Pipelines.push_back(edit(*P));
    if (Original.Entry && Edited.find(*Original.Entry))
      Edited.Entry = Original.Entry;
    if (Diagnostics Unseen; IsBroken || !verify(Edited, Unseen))
      return std::nullopt;
    return std::move(Result);
  }

private:
  void rewriteStmt(const Stmt *S) override {
    if (Wanted.Inlined.contains(S))
      return substitute(cast<LetStmt>(S)->variable(), rewriteExpr(S->operand(0)));
    if (const auto Edit = Wanted.Stmts.find(S); Edit != Wanted.Stmts.end()) {
      if (const auto *Loop = dyn_cast<ForStmt>(S); Loop && !Edit->second.empty())
        substitute(Loop->counter(), rewriteExpr(Loop->begin()));
      return rewriteStmts(Edit->second);
    }
    Result.Stmts.push_back(S);
    if (const auto *Launch = dyn_cast<LaunchStmt>(S))
      return rewriteLaunch(Launch);
    rewriteChildren(S);
  }

  const Expr *rewriteExpr(const Expr *E) override {
    if (const Expr *Simpler = Wanted.Exprs.lookup(E))
      return rewriteExpr(Simpler);
    Result.Exprs.push_back(E);
    const auto *Call = dyn_cast<CallExpr>(E);
    if (!Call)
      return rewriteOperands(E);
    const Function *Callee = Callees.lookup(Call->callee());
    if (!Callee) {
      IsBroken = true;
      return E;
    }
    ExprList Arguments;
    for (const auto [Param, Argument] : llvm::zip(Call->callee()->Params, Call->operands()))
      if (!Wanted.DroppedParams.contains(Param))
        Arguments.push_back(rewriteExpr(Argument));
    return B.at(E->loc()).call(Callee, Arguments);
  }

  void rewriteLaunch(const LaunchStmt *S) {
    const Routine &Callee = *Original.find(S->callee());
    SmallVector<const Decl *> Positional = suppliedParameters(Callee);
    llvm::erase_if(Positional,
                   [&](const Decl *D) { return llvm::is_contained(S->names(), D->Name); });
    ExprList Arguments;
    SmallVector<uint32_t> SameShape;
    for (const auto [Position, Argument] : llvm::enumerate(S->positional())) {
      if (Wanted.DroppedParams.contains(Positional[Position]))
        continue;
      if (llvm::is_contained(S->sameShape(), Position))
        SameShape.push_back(Arguments.size());
      Arguments.push_back(rewriteExpr(Argument));
    }
    SmallVector<const Decl *> Kept = keptParameters(Callee);
    llvm::append_range(Kept, sizesOf(Kept));
    SmallVector<StringRef> Names;
    for (const auto [Name, Argument] : llvm::zip_equal(S->names(), S->named()))
      if (llvm::any_of(Kept, [Name = Name](const Decl *D) { return D->Name == Name; })) {
        Names.push_back(Name);
        Arguments.push_back(rewriteExpr(Argument));
      }
    B.at(S->loc()).launch(S->callee(), Arguments, Names, SameShape);
  }

  bool keeps(const Routine *R) {
    if (Wanted.DroppedRoutines.contains(R))
      return false;
    Result.Routines.push_back(R);
    return true;
  }

  SmallVector<const Decl *> keptParameters(const Routine &R) const {
    SmallVector<const Decl *> Kept(R.Params);
    llvm::erase_if(Kept, [&](const Decl *Param) { return Wanted.DroppedParams.contains(Param); });
    return Kept;
  }

  static SmallVector<const Variable *> sizesOf(ArrayRef<const Decl *> Params) {
    SmallVector<const Variable *> Sizes;
    for (const Decl *Param : Params)
      if (const auto *Shaped = dyn_cast<Buffer>(Param))
        for (const Expr *Extent : Shaped->Shape)
          forEachExpr(Extent, [&](const Expr *E) {
            if (const Variable *Named = asVariable(E);
                Named && Named->Role == VariableKind::Size && !llvm::is_contained(Sizes, Named))
              Sizes.push_back(Named);
          });
    return Sizes;
  }

  /// The readers resolve the names of a signature, and so the verifier does not look at them.
  void requireDeclared(ArrayRef<const Expr *> Roots, const Routine &R) {
    const SmallVector<const Decl *> Declared = namesOf(R);
    for (const Expr *Root : Roots)
      forEachExpr(Root, [&](const Expr *E) {
        IsBroken |= declOf(E) && !llvm::is_contained(Declared, declOf(E));
      });
  }

  template <typename AnyRoutine>
  const AnyRoutine *edit(AnyRoutine Draft) {
    const SmallVector<const Decl *> Kept = keptParameters(Draft);
    const SmallVector<const Variable *> Sizes = sizesOf(Kept);
    llvm::append_range(Result.Params, Kept);
    Draft.Params = Kept;
    Draft.Sizes = Sizes;
    for (const Decl *Param : Kept)
      if (const auto *Shaped = dyn_cast<Buffer>(Param))
        requireDeclared(Shaped->Shape, Draft);
      else if (const Expr *Init = cast<Variable>(Param)->Init)
        requireDeclared(Init, Draft);
    Draft.Body = rewrite(Draft.Body);
    return B.finish(Draft);
  }

  const Kernel *editKernel(const Kernel *K) {
    const auto Apply = [&](Clause Which, bool IsPresent, auto &Field) {
      if (Wanted.DroppedClauses.contains({K, Which}))
        Field = {};
      else if (IsPresent)
        Result.Clauses.emplace_back(K, Which);
    };
    Kernel Draft = *K;
    Apply(Clause::FastMath, K->FastMath, Draft.FastMath);
    Apply(Clause::SubgroupSize, K->SubgroupSize != 0, Draft.SubgroupSize);
    Apply(Clause::Workgroup, K->Workgroup.has_value(), Draft.Workgroup);
    Apply(Clause::Grid, !K->Grid.empty(), Draft.Grid);
    if (Draft.Grid.size() > 1 || (Draft.Grid.size() == 1 && asInteger(Draft.Grid[0]) != 1)) {
      Apply(Clause::GridExtents, true, Draft.Grid);
      if (Draft.Grid.empty())
        Draft.Grid = B.context().copy<const Expr *>(B.at(K->Loc).u32(1));
    }
    const Kernel *Edited = edit(Draft);
    requireDeclared(Edited->Grid, *Edited);
    return Edited;
  }

  const Module &Original;
  const Edits &Wanted;
  Candidate Result;
  llvm::DenseMap<const Function *, const Function *> Callees;
  bool IsBroken = false;
};

} // namespace

std::optional<Candidate> applyEdits(const Module &Original, const Edits &Wanted, Builder &B) {
  return Editor(Original, Wanted, B).run();
}

} // namespace vyre::reducing
