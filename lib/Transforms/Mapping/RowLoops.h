// Finds the loops in which each invocation walks along a row of its own, and checks that several
// invocations could stand in for one.

#ifndef VYRE_LIB_TRANSFORMS_MAPPING_ROWLOOPS_H
#define VYRE_LIB_TRANSFORMS_MAPPING_ROWLOOPS_H

#include "Reductions.h"

#include "llvm/ADT/MapVector.h"

namespace vyre {

class RowLoops {
public:
  RowLoops(const Kernel &K, OpenKernel &Open, Builder &B);

  /// The loops at the top of the body that are to be shared out.
  llvm::MapVector<const Stmt *, LoopReductions> Shared;
  /// A buffer that the first of them runs through.
  const Buffer *Streamed = nullptr;
  /// The number of passes, if all of them count from 0 to one size or constant. Else null.
  /// Where that does not fit a signed counter, it is only a bound.
  const Expr *Length = nullptr;
  bool HaveSameBounds = true;
  /// If they do: the position in `Streamed` where the counter is 0. Else invalid.
  Polynomial Start = Polynomial::invalid();
  /// Whether they also run through memory that is the same for all rows.
  bool SharesVectors = false;
  Obstacle Against;
  /// The first loop along a row, or the one that the obstacle is about. Null if there is none.
  const Stmt *Subject = nullptr;

  /// Whether a statement before the last shared loop is for one member of a team alone. All members
  /// run the others, and get the same values.
  static bool isForOneMember(const Stmt *S) { return S->has(Effect::WritesMemory | Effect::Fails); }

private:
  const Buffer *findRow(const ForStmt *Loop);
  /// Whether a form has one value throughout the body.
  bool isSteady(const Polynomial &Form) const;
  void compareBounds(Builder &B);
  void checkOtherStatements();
  void checkWrittenBuffers();

  OpenKernel &Open;
  /// Whether there is one invocation, whose row is then all that it walks along.
  bool IsAlone;
};

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_MAPPING_ROWLOOPS_H
