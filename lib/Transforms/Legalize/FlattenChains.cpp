// Each link of a chain of `else if` nests one level deeper, and drivers allow few levels. The links
// of a long chain come to stand side by side.
//   before: if a { f(); } else if b { g(); } else if ...
//   after:  var pending = true; if pending { if a { pending = false; f(); } }
//           if pending { if b { pending = false; g(); } } ...

#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

/// Shorter chains stay as they are, which is faster.
constexpr size_t LongestNestedChain = 24;

/// An `if`, after the statements that compute its condition.
struct Link {
  Block Prelude;
  const IfStmt *Branch;
};

/// Whether the `else` of a link could not leave the scope of the link's prelude.
bool elseNeedsPrelude(const Link &Next) {
  llvm::SmallDenseSet<const Decl *> Declared;
  for (const Stmt *S : Next.Prelude)
    Declared.insert(declaredBy(S));
  bool Needs = false;
  if (!Declared.empty())
    forEachStmt(Next.Branch->elseBody(), [&](const Stmt *S) {
      forEachMention(S, [&](const Decl *Named) { Needs |= Declared.contains(Named); });
    });
  return Needs;
}

SmallVector<Link> chainFrom(const IfStmt *First) {
  SmallVector<Link> Chain = {{{}, First}};
  for (Block Rest = First->elseBody(); !Rest.empty() && isa<IfStmt>(Rest.back());
       Rest = Chain.back().Branch->elseBody()) {
    const Link Next = {Rest.drop_back(), cast<IfStmt>(Rest.back())};
    if (elseNeedsPrelude(Next))
      break;
    Chain.push_back(Next);
  }
  return Chain;
}

class ChainFlattener : public Rewriter {
public:
  using Rewriter::Rewriter;

  void rewriteStmt(const Stmt *S) override {
    if (S->summary().Depth <= LongestNestedChain || S->blocks().empty())
      return B.append(S);
    // One flag for all links would make a barrier depend on the conditions after it.
    const SmallVector<Link> Chain = isa<IfStmt>(S) && !S->has(Effect::Barrier)
                                        ? chainFrom(cast<IfStmt>(S))
                                        : SmallVector<Link>();
    if (Chain.size() <= LongestNestedChain)
      return rewriteChildren(S);

    const Variable *Pending = B.var("pending", B.boolean(true));
    for (const Link &Next : Chain)
      B.ifThen(B.ref(Pending), [&] {
        rewriteStmts(Next.Prelude);
        B.at(Next.Branch->loc()).ifThen(Next.Branch->condition(), [&] {
          B.assign(Pending, B.boolean(false));
          rewriteStmts(Next.Branch->thenBody());
        });
      });
    B.ifThen(B.ref(Pending), [&] { rewriteStmts(Chain.back().Branch->elseBody()); });
  }
};

} // namespace

const Kernel *flattenChains(const Kernel *K, PassContext &Context) {
  return ChainFlattener(Context.B).rewrite(K);
}

} // namespace vyre
