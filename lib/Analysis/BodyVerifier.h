// The rules for the statements of one routine.

#ifndef VYRE_LIB_ANALYSIS_BODYVERIFIER_H
#define VYRE_LIB_ANALYSIS_BODYVERIFIER_H

#include "TypeChecker.h"

#include "llvm/ADT/DenseSet.h"

#include <vector>

namespace vyre {

class BodyVerifier {
public:
  BodyVerifier(const Routine &R, Type Result, Diagnostics &Diags);

  /// `Callable` holds the functions that stand before this routine.
  void verify(const llvm::DenseSet<const Function *> &Callable);

  /// Likewise for a pipeline. Without a module, the arguments of a launch only need to be sound.
  void verifyOnHost(const llvm::DenseSet<const Function *> &Callable, const Module *Launchable);

private:
  void verifyBody(const llvm::DenseSet<const Function *> &Callable);
  void verifyLet(const LetStmt *S);
  void verifyHostStep(const Stmt *S);
  void verify(Block Body, const Variable *Counter = nullptr);
  void verify(const Stmt *S);
  void verifyUses(const Expr *E);
  void verifyStorage(const DeclareStmt *S);
  void verifyAssignment(const AssignStmt *S);
  void verifyFor(const ForStmt *S);
  void verifyReturn(const ReturnStmt *S);
  void declare(const Decl *D);
  void use(const Decl *D, Location Loc);

  const Routine &R;
  Type Result;
  Diagnostics &Diags;
  TypeChecker Types;
  const llvm::DenseSet<const Function *> *Functions = nullptr;
  llvm::DenseSet<const Decl *> Declared, Visible;
  std::vector<const Decl *> InScope;
  unsigned LoopDepth = 0;
  bool IsOnHost = false;
  const Module *Callees = nullptr;
};

/// The rules for the shape of any buffer.
void verifyShape(const Buffer *Declared, Diagnostics &Diags);

} // namespace vyre

#endif // VYRE_LIB_ANALYSIS_BODYVERIFIER_H
