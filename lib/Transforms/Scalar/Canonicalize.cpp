// Constant folding and propagation, with the removal of dead code. It brings equal programs closer
// to one spelling, and running it again changes nothing.
//   before: let k = 2 + 2; { y[i] = k * (0 + x[i]); } let unused = x[0];
//   after:  y[i] = x[i] * 4;

#include "vyre/Transforms/Scalar/Canonicalize.h"

#include "vyre/Analysis/ElementCount.h"
#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <compare>
#include <tuple>

namespace vyre {
namespace {

/// A total order on expressions that depends on no local name and on no order of declarations.
class OperandOrder {
public:
  void noteDefinition(const Variable *Local) { Positions.try_emplace(Local, Positions.size()); }

  /// Larger trees go left, and literals right.
  std::weak_ordering compare(const Expr *Left, const Expr *Right) const {
    if (const auto Order = keyOf(Left) <=> keyOf(Right); Order != 0)
      return Order;
    for (auto [First, Second] : llvm::zip(Left->operands(), Right->operands()))
      if (const auto Order = compare(First, Second); Order != 0)
        return Order;
    return std::weak_ordering::equivalent;
  }

private:
  using Key = std::tuple<bool, int64_t, int, uint64_t, std::string_view>;

  Key keyOf(const Expr *E) const {
    uint64_t Number = UINT64_MAX;
    StringRef Name;
    if (const Decl *Named = declOf(E)) {
      const auto *Memory = dyn_cast<Buffer>(Named);
      if (const auto Found = Positions.find(Named); Found != Positions.end())
        Number = Found->second;
      else if (!Memory || Memory->Role < BufferKind::Shared)
        Name = Named->Name;
    } else if (const auto *Id = dyn_cast<BuiltinExpr>(E)) {
      Number = static_cast<uint64_t>(Id->id()) * 3 + Id->axis();
    } else if (const auto *Operation = dyn_cast<OpExpr>(E)) {
      Name = Operation->info().Name;
    } else if (const auto *Lane = dyn_cast<LaneExpr>(E)) {
      Number = Lane->lane();
    } else if (const std::optional<Value> Constant = asLiteral(E)) {
      Number = Constant->bits();
    }
    return {isa<LiteralExpr>(E), -int64_t{E->summary().Size}, -static_cast<int>(E->kind()), Number,
            Name};
  }

  llvm::DenseMap<const Decl *, size_t> Positions;
};

using FunctionMap = llvm::DenseMap<const Function *, const Function *>;

/// Points calls at the canonical functions.
class CallUpdater : public Rewriter {
public:
  CallUpdater(Builder &B, const FunctionMap &Functions) : Rewriter(B), Functions(Functions) {}

  const Expr *rewriteExpr(const Expr *E) override {
    E = rewriteOperands(E);
    const auto *Call = dyn_cast<CallExpr>(E);
    const Function *Canonical = Call ? Functions.lookup(Call->callee()) : nullptr;
    return Canonical ? B.call(Canonical, E->operands()) : E;
  }

private:
  const FunctionMap &Functions;
};

/// One forward sweep: folds, propagates literals and straightens control flow.
class Folder : public CallUpdater {
public:
  Folder(Builder &B, Block Body, const FunctionMap &Functions) : CallUpdater(B, Functions) {
    forEachStmt(Body, [&](const Stmt *S) {
      if (const auto *Assign = dyn_cast<AssignStmt>(S))
        Assigned.insert(Assign->variable());
    });
  }

  const Expr *rewriteExpr(const Expr *E) override {
    E = CallUpdater::rewriteExpr(E);
    if (const auto *Operation = dyn_cast<OpExpr>(E); Operation && shouldSwap(Operation))
      E = B.withOperands(E, {E->operand(1), E->operand(0)});
    return simplify(E, B);
  }

  void rewriteStmts(Block Body) override {
    for (const Stmt *S : Body) {
      B.at(S->loc());
      rewriteStmt(S);
      if (neverFallsThrough(S))
        return;
    }
  }

  void rewriteStmt(const Stmt *S) override {
    if (const auto *Let = dyn_cast<LetStmt>(S))
      return rewriteLet(Let);
    if (const auto *Branch = dyn_cast<IfStmt>(S))
      return rewriteIf(Branch);
    if (const auto *Nested = dyn_cast<BlockStmt>(S); Nested && !Nested->origin())
      return rewriteStmts(Nested->body());
    if (const auto *Loop = dyn_cast<ForStmt>(S))
      Order.noteDefinition(Loop->counter());
    if (!hasNoEffect(S))
      rewriteChildren(S);
  }

private:
  bool shouldSwap(const OpExpr *E) const {
    if (E->info().Traits != OpTraits::Commutative)
      return false;
    const auto TouchesMemory = [](const Expr *Side) {
      return Side->has(Effect::ReadsMemory | Effect::Observable);
    };
    const bool OrderShows =
        E->has(Effect::Observable) && llvm::all_of(E->operands(), TouchesMemory);
    return !OrderShows && Order.compare(E->operand(0), E->operand(1)) > 0;
  }

  static bool hasNoEffect(const Stmt *S) {
    if (const auto *Assign = dyn_cast<AssignStmt>(S))
      return asVariable(Assign->value()) == Assign->variable();
    if (const auto *Loop = dyn_cast<WhileStmt>(S))
      return asLiteral(Loop->condition()) == Value::fromBool(false);
    const auto *Loop = dyn_cast<ForStmt>(S);
    return Loop && llvm::all_of(S->operands(), llvm::IsaPred<LiteralExpr>) &&
           (asInteger(Loop->begin()) >= asInteger(Loop->end()) || asInteger(Loop->step()) <= 0);
  }

  void rewriteLet(const LetStmt *S) {
    const Variable *Named = S->variable();
    const Expr *Init = rewriteExpr(S->value());
    // A negation costs a GPU nothing, and the rules for signs need to see it.
    const bool IsNegatedName = asOp(Init, Op::Neg) && Init->type().isFloat() &&
                               isa<RefExpr>(Init->operand(0)) && !Init->has(Effect::ReadsVariable);
    if (!Assigned.contains(Named) && (isa<LiteralExpr>(Init) || IsNegatedName))
      return substitute(Named, Init);
    if (Assigned.contains(Named) || Named->Role == VariableKind::Let) {
      Order.noteDefinition(Named);
      return B.append(B.withChildren(S, Init, {}));
    }
    const Variable *Constant = B.at(S->loc()).let(Named->Name, Init);
    Order.noteDefinition(Constant);
    replace(Named, Constant);
  }

  void rewriteIf(const IfStmt *S) {
    const Expr *Condition = rewriteExpr(S->condition());
    if (const std::optional<Value> Decided = asLiteral(Condition))
      return rewriteStmts(Decided->asBool() ? S->thenBody() : S->elseBody());
    const Block Then = rewrite(S->thenBody());
    const Block Else = rewrite(S->elseBody());
    if (Then.empty() && !Else.empty())
      return B.append(B.withChildren(S, simplify(B.at(Condition->loc()).op(Op::Not, Condition), B),
                                     {Else, Then}));
    B.append(B.withChildren(S, Condition, {Then, Else}));
  }

  llvm::DenseSet<const Variable *> Assigned;
  OperandOrder Order;
};

Block canonicalize(Block Body, Builder &B, const FunctionMap &Functions) {
  // Flattening or dropping a block could change which `resume` ends a trap.
  if (summarize(Body).has(Effect::Resumes))
    return CallUpdater(B, Functions).rewrite(Body);
  for (Block Before; Before != Body;) {
    Before = Body;
    Body = declareAtFirstAssignments(Body, B);
    Body = removeDeadCode(Folder(B, Body, Functions).rewrite(Body), B);
    if (!Body.empty() && isa<ReturnStmt>(Body.back()) && Body.back()->operands().empty())
      Body = Body.drop_back();
  }
  return Body;
}

} // namespace

Block canonicalize(Block Body, Builder &B) { return canonicalize(Body, B, FunctionMap()); }

Module canonicalize(const Module &M, PassContext &Context) {
  Builder &B = Context.B;
  Module Result = M;
  FunctionMap Functions;
  for (const Function *&F : Result.Functions) {
    Function Draft = *F;
    Draft.Body = canonicalize(F->Body, B, Functions);
    const Function *Canonical = B.finish(Draft);
    Functions[F] = Canonical;
    F = Canonical;
  }
  for (const Kernel *&K : Result.Kernels) {
    const DispatchTraits AsWritten = dispatchTraitsOf(*K);
    K = withBody(K, canonicalize(K->Body, B, Functions), B);
    // The last atomic or the last Shared buffer may have been dead.
    if (dispatchTraitsOf(*K).CountsAllBindings != AsWritten.CountsAllBindings)
      K = spellOutElementCount(K, AsWritten, B);
  }
  return Result;
}

} // namespace vyre
