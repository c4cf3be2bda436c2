#include "vyre/IR/Rewriter.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace vyre {

Block Rewriter::rewrite(Block Body) {
  const Block Rewritten = B.block([&] { rewriteStmts(Body); });
  return Rewritten == Body ? Body : Rewritten;
}

const Kernel *Rewriter::rewrite(const Kernel *K) { return withBody(K, rewrite(K->Body), B); }

void Rewriter::rewriteStmts(Block Body) {
  for (const Stmt *S : Body) {
    B.at(S->loc());
    rewriteStmt(S);
  }
}

Access Rewriter::replacementOf(Access Place) const {
  Place.Target = replacementOf(Place.Target);
  return Place;
}

ExprList Rewriter::rewriteInOrder(ArrayRef<const Expr *> Operands) {
  ExprList Rewritten;
  Summary Earlier;
  for (const Expr *Operand : Operands) {
    const size_t Mark = B.mark();
    const Expr *New = rewriteExpr(Operand);
    if (B.mark() != Mark && Earlier.has(Effect::ReadsMemory | Effect::Observable)) {
      // The new statements would overtake the earlier operands, so evaluate those now.
      const Block Prelude = B.takeSince(Mark);
      if (Earlier.has(Effect::Observable) ||
          summarize(Prelude).has(Effect::WritesMemory | Effect::Barrier)) {
        for (const Expr *&Waiting : Rewritten)
          if (Waiting->has(Effect::ReadsMemory | Effect::Observable))
            Waiting = B.at(Waiting->loc()).ref(B.let("operand", Waiting));
        Earlier = {};
      }
      B.append(Prelude);
    }
    Earlier.merge(New->summary());
    Rewritten.push_back(New);
  }
  return Rewritten;
}

const Expr *Rewriter::rewriteShortCircuit(const OpExpr *E) {
  const Expr *Left = rewriteExpr(E->operand(0));
  const Expr *Right = nullptr;
  const Block Prelude = B.block([&] { Right = rewriteExpr(E->operand(1)); });
  B.at(E->loc());
  if (Prelude.empty())
    return B.withOperands(E, {Left, Right});

  const Variable *Holds = B.var("holds", Left);
  B.ifThen(E->op() == Op::LogicalAnd ? B.ref(Holds) : B.op(Op::Not, B.ref(Holds)), [&] {
    B.append(Prelude);
    B.assign(Holds, Right);
  });
  return B.ref(Holds);
}

const Expr *Rewriter::rewriteOperands(const Expr *E) {
  if (const auto *Lazy = dyn_cast<OpExpr>(E); Lazy && Lazy->info().Traits == OpTraits::ShortCircuit)
    return rewriteShortCircuit(Lazy);
  const ExprList Operands = rewriteInOrder(E->operands());
  B.at(E->loc());

  if (const auto *Ref = dyn_cast<RefExpr>(E)) {
    if (const Expr *Substitute = Values.lookup(dyn_cast<Variable>(Ref->decl())))
      return Substitute;
    return Decls.contains(Ref->decl()) ? B.ref(replacementOf(Ref->decl())) : E;
  }
  if (const auto *Length = dyn_cast<LengthExpr>(E); Length && Decls.contains(Length->buffer()))
    return B.length(replacementOf(Length->buffer()));
  if (const std::optional<MemoryAccess> Found = accessOf(E);
      Found && Decls.contains(Found->Place.Target))
    return B.withAccess(E, replacementOf(Found->Place), Operands);
  return B.withOperands(E, Operands);
}

void Rewriter::rewriteWhile(const WhileStmt *S) {
  const Expr *Condition = nullptr;
  const Block Prelude = B.block([&] { Condition = rewriteExpr(S->condition()); });
  const Block Body = rewrite(S->body());
  B.at(S->loc());
  if (Prelude.empty())
    return B.append(B.withChildren(S, Condition, Body));
  B.whileLoop(B.boolean(true), B.block([&] {
    B.append(Prelude);
    B.ifThen(B.op(Op::Not, Condition), [&] { B.breakLoop(); });
    B.append(Body);
  }));
}

void Rewriter::rewriteChildren(const Stmt *S) {
  if (const auto *Loop = dyn_cast<WhileStmt>(S))
    return rewriteWhile(Loop);
  const ExprList Operands = rewriteInOrder(S->operands());
  const auto Blocks =
      llvm::map_to_vector<2>(S->blocks(), [&](Block Body) { return rewrite(Body); });
  B.at(S->loc());

  if (const auto *Let = dyn_cast<LetStmt>(S); Let && Decls.contains(Let->variable()))
    return B.define(replacementOf(Let->variable()), Operands[0]);
  if (const auto *Assign = dyn_cast<AssignStmt>(S); Assign && Decls.contains(Assign->variable()))
    return B.assign(replacementOf(Assign->variable()), Operands[0]);
  if (const auto *Declare = dyn_cast<DeclareStmt>(S); Declare && Decls.contains(Declare->buffer()))
    return B.allocate(replacementOf(Declare->buffer()));
  if (const auto *Store = dyn_cast<StoreStmt>(S); Store && Decls.contains(Store->access().Target))
    return B.store(replacementOf(Store->access()), ArrayRef(Operands).drop_back(), Operands.back());
  if (const auto *Loop = dyn_cast<ForStmt>(S); Loop && Decls.contains(Loop->counter()))
    return B.forLoop(replacementOf(Loop->counter()), Operands[0], Operands[1], Operands[2],
                     Blocks[0], Loop->wantsUnrolling());
  // A call or an atomic may have turned into statements, and left nothing to evaluate.
  if (isa<EvalStmt>(S) && !isa<CallExpr, AtomicExpr, OpaqueExpr>(Operands[0])) {
    if (Operands[0]->has(Effect::Observable))
      B.let("unused", Operands[0]);
    return;
  }
  B.append(B.withChildren(S, Operands, Blocks));
}

void Cloner::rewriteStmt(const Stmt *S) {
  const Decl *Original = declaredBy(S);
  if (!Original)
    return rewriteChildren(S);
  const std::string Name = nameForCopyOf(Original);
  if (const auto *Memory = dyn_cast<Buffer>(Original)) {
    const ExprList Shape = rewriteInOrder(Memory->Shape);
    Buffer Draft = *Memory;
    Draft.Name = Name;
    Draft.Shape = Shape;
    replace(Original, B.declare(Draft));
  } else if (Variable Draft = *cast<Variable>(Original); Draft.Role == VariableKind::Derived) {
    return replace(Original, B.exact(Name, rewriteExpr(S->operand(0))));
  } else {
    Draft.Name = Name;
    replace(Original, B.declare(Draft));
  }
  rewriteChildren(S);
}

Block rewriteExprs(Block Body, Builder &B, function_ref<const Expr *(const Expr *)> Hook) {
  struct Adapter : Rewriter {
    Adapter(Builder &B, function_ref<const Expr *(const Expr *)> Hook) : Rewriter(B), Hook(Hook) {}
    const Expr *rewriteExpr(const Expr *E) override { return Hook(rewriteOperands(E)); }
    function_ref<const Expr *(const Expr *)> Hook;
  };
  return Adapter(B, Hook).rewrite(Body);
}

const Kernel *withBody(const Kernel *K, Block Body, Builder &B) {
  if (Body == K->Body)
    return K;
  Kernel Draft = *K;
  Draft.Body = Body;
  return B.finish(Draft);
}

namespace {

/// Declares the parameters anew, each after those that its shape or definition mentions.
class ParameterEditor : public Rewriter {
public:
  ParameterEditor(Builder &B, function_ref<void(const Buffer *, Buffer &)> Edit)
      : Rewriter(B), Edit(Edit) {}

  const Decl *redeclare(const Decl *Param) {
    if (!Visited.insert(Param).second)
      return replacementOf(Param);
    if (const auto *Original = dyn_cast<Buffer>(Param)) {
      Buffer Draft = *Original;
      Edit(Original, Draft);
      const ExprList Shape = rewriteHostExprs(Draft.Shape);
      Draft.Shape = Shape;
      replace(Param, B.declare(Draft));
    } else if (Variable Draft = *cast<Variable>(Param); Draft.Role == VariableKind::Derived) {
      Draft.Init = rewriteHostExprs(Draft.Init).front();
      replace(Param, B.declare(Draft));
    }
    return replacementOf(Param);
  }

  ExprList rewriteHostExprs(ArrayRef<const Expr *> Roots) {
    for (const Expr *Root : Roots)
      forEachExpr(Root, [&](const Expr *E) {
        if (const auto *Length = dyn_cast<LengthExpr>(E))
          redeclare(Length->buffer());
      });
    return rewriteInOrder(Roots);
  }

private:
  function_ref<void(const Buffer *, Buffer &)> Edit;
  llvm::DenseSet<const Decl *> Visited;
};

} // namespace

const Kernel *editBuffers(const Kernel *K, Builder &B,
                          function_ref<void(const Buffer *, Buffer &)> Edit) {
  ParameterEditor Editor(B, Edit);
  const auto Params =
      llvm::map_to_vector(K->Params, [&](const Decl *Param) { return Editor.redeclare(Param); });
  const ExprList Grid = Editor.rewriteHostExprs(K->Grid);
  Kernel Draft = *K;
  Draft.Params = Params;
  Draft.Grid = Grid;
  Draft.Body = Editor.rewrite(K->Body);
  return B.finish(Draft);
}

} // namespace vyre
