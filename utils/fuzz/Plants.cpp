#include "Plants.h"

#include "vyre/IR/Rewriter.h"

namespace vyre::fuzz {

static Module subtractInsteadOfAdding(const Module &M, PassContext &Context) {
  Builder &B = Context.B;
  Module Wrong = inlineFunctions(M, Context);
  for (const Kernel *&K : Wrong.Kernels)
    K = withBody(K,
                 rewriteExprs(K->Body, B,
                              [&](const Expr *E) {
                                const bool IsHit = asOp(E, Op::Add) && E->type() == Type::I32;
                                return IsHit ? B.op(Op::Sub, E->operands()) : E;
                              }),
                 B);
  return Wrong;
}

/// Spoils the first statement of each kernel that `Replace` takes.
static Module spoilFirst(Module M, Builder &B, function_ref<bool(const Stmt *)> Replace) {
  struct Spoiler : Rewriter {
    using Rewriter::Rewriter;
    void rewriteStmt(const Stmt *S) override {
      if (!Replace || !Replace(S))
        return rewriteChildren(S);
      Replace = nullptr;
    }
    function_ref<bool(const Stmt *)> Replace;
  };
  for (const Kernel *&K : M.Kernels) {
    Spoiler Once(B);
    Once.Replace = Replace;
    K = withBody(K, Once.rewrite(K->Body), B);
  }
  return M;
}

static Module dropBarrier(const Module &M, PassContext &Context) {
  return spoilFirst(M, Context.B, [](const Stmt *S) { return isa<BarrierStmt>(S); });
}

/// Gives another value to a variable that lowering has named.
static Module redefine(const Module &M, StringRef Suffix, Builder &B,
                       function_ref<const Expr *(const Expr *)> Instead) {
  return spoilFirst(M, B, [&](const Stmt *S) {
    const auto *Let = dyn_cast<LetStmt>(S);
    const Expr *Wrong =
        Let && Let->variable()->Name.ends_with(Suffix) ? Instead(Let->value()) : nullptr;
    if (Wrong)
      B.define(Let->variable(), Wrong);
    return Wrong != nullptr;
  });
}

static Module shortenTail(const Module &M, PassContext &Context) {
  Builder &B = Context.B;
  return redefine(M, "room", B, [&](const Expr *Room) {
    return B.op(Op::Sub, Room, B.constant(Room->type(), 1));
  });
}

static Module startPartsAtTwo(const Module &M, PassContext &Context) {
  return redefine(M, "_part", Context.B, [&](const Expr *Start) {
    return isa<LiteralExpr>(Start) && !Start->type().isBool() ? Context.B.constant(Start->type(), 2)
                                                              : nullptr;
  });
}

const Pass WrongSum = {"planted", "Subtract instead of adding", subtractInsteadOfAdding};
const Pass MissingBarrier = {"planted", "Drop a barrier", dropBarrier};
const Pass ShortTail = {"planted", "Leave out the last iteration of a step", shortenTail};
const Pass WrongIdentity = {"planted", "Start a partial total at 2", startPartsAtTwo};

} // namespace vyre::fuzz
