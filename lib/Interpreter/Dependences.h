// What the barriers and the results of a kernel may depend on, through values and through control.

#ifndef VYRE_LIB_INTERPRETER_DEPENDENCES_H
#define VYRE_LIB_INTERPRETER_DEPENDENCES_H

#include "vyre/IR/Module.h"

#include "llvm/ADT/DenseMap.h"

#include <vector>

namespace vyre::interp {

class Dependences {
public:
  explicit Dependences(const Kernel &K);

  /// The barrier that a load or an atomic helps to decide, or null.
  const Stmt *barrierDecidedBy(const Node *Site) const { return Deciders.lookup(Site); }

  /// The nearest expression that a parameter's final contents depend on and that `IsWanted` picks,
  /// or null. An atomic counts only where its value or its place in the order matters.
  const Expr *findSource(const Buffer *Param, function_ref<bool(const Expr *)> IsWanted) const;

  /// Whether values in memory may decide which elements of a parameter are written. So it is for
  /// every atomic, which builds on the zeros.
  bool isPlacedByData(const Buffer *Param) const;

private:
  class Walker;
  using Id = uint32_t;

  /// An expression, a variable, a buffer, or the fact that control gets somewhere.
  struct Vertex {
    const Expr *Source = nullptr;
    SmallVector<Id, 3> Inputs;
    /// What lies behind it cannot make a workgroup disagree about a barrier: memory that all of it
    /// sees, or a return from the kernel, which counts as arriving.
    bool ShieldsBarriers = false;
  };

  const Expr *findSource(std::vector<Id> Reached, function_ref<bool(const Expr *)> IsWanted) const;
  void findDeciders(const Stmt *Barrier, Id Control, std::vector<bool> &Seen);

  /// Without a `resume`, a trap leaves no results for it to have changed.
  bool HasResumes;
  std::vector<Vertex> Vertices;
  llvm::DenseMap<const Decl *, Id> Declared;
  std::vector<std::pair<const Stmt *, Id>> Barriers;
  /// By the vertex of a buffer, what decides whether and where each write to it happens.
  llvm::DenseMap<Id, std::vector<Id>> Placements;
  llvm::DenseMap<const Node *, const Stmt *> Deciders;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_DEPENDENCES_H
