// Every candidate is the original with a set of edits, so that Sample::Arbitrary stays meaningful.

#include "Shrink.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"
#include "vyre/Tools/Input.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::fuzz {
namespace {

struct Edits {
  /// A statement gives way to one of its bodies, or to nothing.
  llvm::DenseMap<const Stmt *, Block> Stmts;
  /// An expression gives way to a part of itself, or to a constant.
  llvm::DenseMap<const Expr *, const Expr *> Exprs;
  llvm::DenseSet<const Decl *> DroppedParams;
  bool DropsGrid = false;
  bool DropsWorkgroup = false;
};

/// Applies edits, and lists what is left to edit.
class Editor : public Rewriter {
public:
  Editor(const Sample &Original, const Edits &Wanted, Builder &B)
      : Rewriter(B), Original(Original), Wanted(Wanted) {}

  Sample run() {
    Module Edited;
    for (const Function *F : Original.Program.Functions)
      Edited.Functions.push_back(Callees[F] = edit(*F));
    const Routine *Entry = nullptr;
    if (Original.Program.Pipelines.empty()) {
      Kernel Draft = *Original.Program.Kernels[0];
      if (Wanted.DropsGrid)
        Draft.Grid = {};
      if (Wanted.DropsWorkgroup)
        Draft.Workgroup.reset();
      Entry = Edited.Kernels.emplace_back(edit(Draft));
    } else {
      Edited.Kernels = Original.Program.Kernels;
      Entry = Edited.Pipelines.emplace_back(edit(*Original.Program.Pipelines[0]));
    }

    Sample Result{
        llvm::cantFail(selectEntry(Edited, std::nullopt)), Original.Inputs, {}, Original.Unordered};
    llvm::erase_if(Result.Inputs, [&](const NamedSource &Input) {
      const auto IsNamed = [&](const Decl *D) { return D->Name == Input.Name; };
      return llvm::none_of(Entry->Params, IsNamed) && llvm::none_of(Entry->Sizes, IsNamed);
    });
    return Result;
  }

  void rewriteStmt(const Stmt *S) override {
    if (const auto Edit = Wanted.Stmts.find(S); Edit != Wanted.Stmts.end()) {
      if (const auto *Loop = dyn_cast<ForStmt>(S); Loop && !Edit->second.empty())
        B.define(asLet(Loop->counter()), rewriteExpr(Loop->begin()));
      return rewriteStmts(Edit->second);
    }
    if (Original.Arbitrary.contains(S))
      Stmts.push_back(S);
    rewriteChildren(S);
  }

  const Expr *rewriteExpr(const Expr *E) override {
    if (const Expr *Simpler = Wanted.Exprs.lookup(E))
      return rewriteExpr(Simpler);
    if (Original.Arbitrary.contains(E))
      Exprs.push_back(E);
    const auto *Call = dyn_cast<CallExpr>(E);
    if (!Call)
      return rewriteOperands(E);
    ExprList Arguments;
    for (auto [Param, Argument] : llvm::zip(Call->callee()->Params, Call->operands()))
      if (!Wanted.DroppedParams.contains(Param))
        Arguments.push_back(rewriteExpr(Argument));
    return B.call(Callees.at(Call->callee()), Arguments);
  }

  std::vector<const Stmt *> Stmts;
  std::vector<const Expr *> Exprs;
  std::vector<const Decl *> Params;

private:
  const Variable *asLet(const Variable *Counter) {
    replace(Counter, B.variable(Counter->Name, Counter->Ty, VariableKind::Let));
    return replacementOf(Counter);
  }

  template <typename AnyRoutine>
  const AnyRoutine *edit(AnyRoutine Draft) {
    SmallVector<const Decl *> Kept(Draft.Params);
    llvm::erase_if(Kept, [&](const Decl *Param) { return Wanted.DroppedParams.contains(Param); });
    llvm::append_range(Params, Kept);
    const SmallVector<const Variable *> Sizes = sizesOf(Kept);
    Draft.Params = Kept;
    Draft.Sizes = Sizes;
    Draft.Body = rewrite(Draft.Body);
    return B.finish(Draft);
  }

  const Sample &Original;
  const Edits &Wanted;
  llvm::DenseMap<const Function *, const Function *> Callees;
};

class Shrinker {
public:
  Shrinker(const Sample &Original, Context &Ctx, function_ref<bool(const Sample &)> StillFails)
      : Original(Original), B(Ctx), StillFails(StillFails), Best(Original) {}

  Sample run() {
    for (size_t Before = ~Steps; Before != Steps;) {
      Before = Steps;
      // From the end, so that the uses of a variable go before it does.
      for (const std::vector<const Stmt *> Stmts = remaining(&Editor::Stmts);
           const Stmt *S : llvm::reverse(Stmts))
        simplify(S);
      for (const Expr *E : remaining(&Editor::Exprs))
        simplify(E);
      for (bool Edits::*Drops : {&Edits::DropsWorkgroup, &Edits::DropsGrid})
        if (!(Accepted.*Drops))
          attempt([&](Edits &More) { More.*Drops = true; });
      for (const Decl *Param : remaining(&Editor::Params))
        attempt([&](Edits &More) { More.DroppedParams.insert(Param); });
    }
    return std::move(Best);
  }

private:
  template <typename List>
  List remaining(List Editor::*Kind) {
    Editor Current(Original, Accepted, B);
    Current.run();
    return Current.*Kind;
  }

  static bool declaresItsGrid(const Kernel &K) {
    return llvm::all_of(mentionedIn(K.Grid), [&](const Decl *D) {
      return llvm::is_contained(K.Params, D) || llvm::is_contained(K.Sizes, D);
    });
  }

  bool attempt(function_ref<void(Edits &)> Add) {
    Edits Tried = Accepted;
    Add(Tried);
    Sample Candidate = Editor(Original, Tried, B).run();
    if (!llvm::all_of(llvm::make_pointee_range(Candidate.Program.Kernels), declaresItsGrid) ||
        !StillFails(Candidate))
      return false;
    Accepted = std::move(Tried);
    Best = std::move(Candidate);
    ++Steps;
    return true;
  }

  void simplify(const Stmt *S) {
    SmallVector<Block, 3> Simpler = {Block()};
    // Out of its loop, a jump would leave another one.
    for (const Block Body : S->blocks())
      if (!Body.empty() &&
          !(S->isLoop() && summarize(Body).has(Effect::Breaks | Effect::Continues)))
        Simpler.push_back(Body);
    for (const Block Instead : Simpler)
      if (attempt([&](Edits &More) { More.Stmts[S] = Instead; }))
        return;
  }

  void simplify(const Expr *E) {
    if (isa<LiteralExpr>(E) || !llvm::is_contained(remaining(&Editor::Exprs), E))
      return;
    ExprList Simpler = {B.constant(E->type(), 0), B.constant(E->type(), 1)};
    addParts(E, E->type(), Simpler);
    for (const Expr *Instead : Simpler)
      if (attempt([&](Edits &More) { More.Exprs[E] = Instead; }))
        return;
  }

  /// The outermost arbitrary parts of an expression that have a type.
  void addParts(const Expr *Whole, Type T, ExprList &Parts) const {
    for (const Expr *Part : Whole->operands())
      if (Part->type() == T && Original.Arbitrary.contains(Part))
        Parts.push_back(Part);
      else
        addParts(Part, T, Parts);
  }

  const Sample &Original;
  Builder B;
  function_ref<bool(const Sample &)> StillFails;
  Edits Accepted;
  Sample Best;
  size_t Steps = 0;
};

} // namespace

Sample shrink(const Sample &Original, Context &Ctx, function_ref<bool(const Sample &)> StillFails) {
  return Shrinker(Original, Ctx, StillFails).run();
}

} // namespace vyre::fuzz
