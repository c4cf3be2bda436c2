// Shows the float `reduce` of the text as the reduction that it is, with a note that its order is
// the tree's. Lowering puts the tree back, in whatever pieces the schedule has.
//   before: local p: f32[32]; for j in 0..n { @tree_push(p, j, x[j], sum); } @tree_finish(p, n,
//   sum); after:  var total = 0.0; for j in 0..n { total = total + x[j]; }

#include "Normalize/OpenNest.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

namespace vyre {
namespace {

/// Enters only the statements in which the loop nest finds its loops.
class TreeRaiser : public Rewriter {
public:
  TreeRaiser(OpenNest &Nest, bool FastMath, Builder &B)
      : Rewriter(B), Nest(Nest), FastMath(FastMath) {
    forEachExpr(Nest.Body, [&](const Expr *E) { ++Mentions[declOf(E)]; });
  }

  const Expr *rewriteExpr(const Expr *E) override { return E; }

  void rewriteStmts(Block Body) override {
    while (!Body.empty()) {
      const Stmt *S = Body.front();
      if (raise(Body)) {
        Body = Body.drop_front(3);
        continue;
      }
      const auto *Loop = dyn_cast<ForStmt>(S);
      isa<IfStmt>(S) || (Loop && isEntered(Loop)) ? rewriteChildren(S) : B.append(S);
      Body = Body.drop_front();
    }
  }

private:
  static bool isEntered(const ForStmt *Loop) {
    return isNormalLoop(Loop) && !summarize(Loop->body()).has(Effect::Jumps);
  }

  bool raise(Block Body) {
    const auto *Loop = Body.size() >= 3 ? dyn_cast<ForStmt>(Body[0]) : nullptr;
    if (!Loop || !isEntered(Loop) || Loop->body().empty())
      return false;
    const IntrinsicStmt *Push = asIntrinsic(Loop->body().back(), Intrinsic::TreePush);
    const IntrinsicStmt *Finish = asIntrinsic(Body[1], Intrinsic::TreeFinish);
    const auto *Read = dyn_cast<LetStmt>(Body[2]);
    if (!Push || !Finish || !Read || !isa<LoadExpr>(Read->value()))
      return false;
    const Buffer *Partials = asBuffer(Push->operand(0));
    if (asBuffer(Finish->operand(0)) != Partials || declOf(Read->value()) != Partials ||
        Mentions.lookup(Partials) != 3)
      return false;

    const bool Adds = Push->reduction() == Reduction::Sum;
    const Variable *Total = B.at(Loop->loc()).var("total", B.constant(Partials->Ty, Adds ? 0 : 1));
    B.append(B.withChildren(Loop, Loop->operands(), B.block([&] {
      rewriteStmts(Loop->body().drop_back());
      B.assign(Total, B.op(Adds ? Op::Add : Op::Mul, B.ref(Total), Push->operand(2)));
    })));
    B.define(Read->variable(), B.ref(Total));
    if (!FastMath)
      Nest.Trees.insert(Total);
    return true;
  }

  OpenNest &Nest;
  bool FastMath;
  llvm::DenseMap<const Decl *, unsigned> Mentions;
};

} // namespace

void raiseTrees(OpenNest &Nest, bool FastMath, Builder &B) {
  Nest.Body = TreeRaiser(Nest, FastMath, B).rewrite(Nest.Body);
}

} // namespace vyre
