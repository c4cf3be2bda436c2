// Recognises a loop whose operands each ignore one axis of the grid, as those of a matrix product
// do: a tile of the grid can then load each operand once for a whole row or column.

#ifndef VYRE_LIB_SCHEDULE_CONTRACTION_CONTRACTION_H
#define VYRE_LIB_SCHEDULE_CONTRACTION_CONTRACTION_H

#include "Utils/OpenKernel.h"

#include "llvm/ADT/MapVector.h"

namespace vyre {

struct ContractionOperand {
  /// What the loop computes from loads. It may use the `let`s of the loop's body.
  const Expr *Value;
  /// The axis of the grid, 0 or 1, that it depends on.
  unsigned Axis;
  /// Whether its memory is contiguous along the loop rather than along that axis.
  bool RunsAlongLoop;
  /// What stands for it in Contraction::Step.
  const Variable *Named;
  /// It is no load but the condition of an `if`, as 0 or 1.
  bool IsGuard = false;
};

class Contraction {
public:
  Contraction(const Kernel &K, Builder &B);

  /// Null if no loop at the top of the body is of this kind.
  const ForStmt *Loop = nullptr;
  Obstacle Against;

  OpenKernel Open;
  Block Before, After;
  /// The body of the loop, in terms of its operands.
  Block Step;
  SmallVector<ContractionOperand, 2> Operands;
  /// The variables that the loop carries from pass to pass.
  SmallVector<const Variable *, 1> Carried;
  /// The bounds, which are the same all over a tile and mention no `let`.
  Polynomial Begin, Length;

  /// Appends what computes part of an operand for some ids and a pass of the loop, counted from 0.
  const Expr *appendOperand(const Expr *Part, ArrayRef<const Expr *> Ids, Formula Pass);
  /// What a `let` stands for, if the expression names one.
  const Expr *resolve(const Expr *E) const {
    const Expr *Definition = Definitions.lookup(asVariable(E));
    return Definition ? resolve(Definition) : E;
  }
  /// The counter on a pass.
  const Expr *counterAt(Formula Pass);
  /// The number of passes.
  Formula passes();

private:
  /// What an expression depends on.
  enum Source : uint8_t { AxisX = 1, AxisY = 2, Counter = 4, Memory = 8, Anything = 16 };
  class OperandFinder;

  unsigned sourcesOf(const Expr *E) const;
  void learn(Block Body);
  bool analyse(size_t Position);
  bool runsAlongLoop(const Expr *Value, unsigned Axis);

  Builder &B;
  llvm::DenseMap<const Variable *, unsigned> Sources;
  llvm::DenseMap<const Variable *, const Expr *> Definitions;
};

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CONTRACTION_CONTRACTION_H
