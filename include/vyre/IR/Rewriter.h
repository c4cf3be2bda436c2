// The one walk that rebuilds nodes. What no hook changes is shared with the original.

#ifndef VYRE_IR_REWRITER_H
#define VYRE_IR_REWRITER_H

#include "vyre/IR/Builder.h"

#include "llvm/ADT/DenseMap.h"

#include <string>

namespace vyre {

/// A hook for an expression may append statements that compute its result. The rewriter runs them
/// exactly when the expression would have run: after the operands to its left, only where `&&` or
/// `||` gets that far, and on each pass of a `while`. They may assign only their own variables.
class Rewriter {
public:
  explicit Rewriter(Builder &B) : B(B) {}
  virtual ~Rewriter() = default;

  Block rewrite(Block Body);
  /// Rewrites the body. Shapes and grids stay, since their arithmetic does not wrap.
  const Kernel *rewrite(const Kernel *K);

  /// Returns the replacement of an expression.
  virtual const Expr *rewriteExpr(const Expr *E) { return rewriteOperands(E); }
  /// Appends the replacement of a statement: none, one or many.
  virtual void rewriteStmt(const Stmt *S) { rewriteChildren(S); }
  /// Appends the replacement of a list of statements.
  virtual void rewriteStmts(Block Body);

  /// From here on, every mention of `From` becomes one of `To`, its declaration included.
  void replace(const Decl *From, const Decl *To) { Decls[From] = To; }
  /// From here on, every read of `From` becomes `To`.
  void substitute(const Variable *From, const Expr *To) { Values[From] = To; }

protected:
  const Expr *rewriteOperands(const Expr *E);
  void rewriteChildren(const Stmt *S);
  /// Rewrites expressions that are evaluated one after another.
  ExprList rewriteInOrder(ArrayRef<const Expr *> Operands);

  template <typename T>
  const T *replacementOf(const T *D) const {
    const Decl *Replaced = Decls.lookup(D);
    return Replaced ? cast<T>(Replaced) : D;
  }

  Builder &B;

private:
  const Expr *rewriteShortCircuit(const OpExpr *E);
  void rewriteWhile(const WhileStmt *S);
  Access replacementOf(Access Place) const;

  llvm::DenseMap<const Decl *, const Decl *> Decls;
  llvm::DenseMap<const Variable *, const Expr *> Values;
};

/// Gives the copy declarations of its own, so that it can stand beside the original.
class Cloner : public Rewriter {
public:
  using Rewriter::Rewriter;

  void rewriteStmt(const Stmt *S) override;

protected:
  virtual std::string nameForCopyOf(const Decl *Original) { return Original->Name.str(); }
};

/// Rewrites the operands of each expression, then lets `Hook` replace the expression itself.
Block rewriteExprs(Block Body, Builder &B, function_ref<const Expr *(const Expr *)> Hook);

/// Lets `Edit` change the declaration of each buffer parameter; all mentions follow.
const Kernel *editBuffers(const Kernel *K, Builder &B,
                          function_ref<void(const Buffer *Original, Buffer &Draft)> Edit);

const Kernel *withBody(const Kernel *K, Block Body, Builder &B);

} // namespace vyre

#endif // VYRE_IR_REWRITER_H
