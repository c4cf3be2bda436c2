// Puts faults into words, and folds the repeats of each into a count.

#ifndef VYRE_LIB_INTERPRETER_REPORTER_H
#define VYRE_LIB_INTERPRETER_REPORTER_H

#include "Grid.h"
#include "Memory.h"
#include "Shadow.h"

#include "vyre/Interpreter/Finding.h"

#include "llvm/ADT/DenseMap.h"

#include <tuple>

namespace vyre::interp {

/// One side of a conflict over an element.
struct Party {
  Use How;
  Event When;
};

/// An operation that has made a NaN from numbers, or has wrapped.
struct Slip {
  Op Id;
  SmallVector<Value, 3> Operands;
  Value Result;
  Event When;
  /// What divides or widens a wrapped result.
  const Expr *Consumer = nullptr;
};

class Reporter {
public:
  Reporter(const Grid &Launch, bool ReportsWarnings, std::vector<Finding> &Findings)
      : Launch(Launch), ReportsWarnings(ReportsWarnings), Findings(Findings) {}

  void outOfBounds(const Memory &Target, const Access &Place, ArrayRef<Operand> Indices,
                   uint32_t Member, const Event &When);
  void race(const Memory &Target, Cell Position, const Party &Earlier, const Party &Later,
            bool StoresSameValue);
  /// A write may come between the invocations' reads of an element that decides a barrier.
  void unsteadyCondition(const Stmt *Barrier, const Memory &Target, Cell Position,
                         const Event &Read, const Event &Write);
  void missedBarrier(const Event &Arrival, size_t Missing);
  void unwrittenRead(const Memory &Target, Cell Position, const Event &When);
  void unwrittenResult(const Memory &Target, Cell Position);
  void slip(const Slip &What);
  void resumed(std::string Message);
  void outOfSteps(Location Loc, uint64_t MaxSteps);

private:
  /// Gives a report to fill in the first time that a fault is seen at these places, and else null.
  Diagnostic *add(FindingKind Kind, Location Loc, const void *Place, const void *Other = nullptr);
  std::string who(const Event &When) const { return Launch.describe(When.Invocation); }

  const Grid &Launch;
  bool ReportsWarnings;
  std::vector<Finding> &Findings;
  llvm::DenseMap<std::tuple<FindingKind, const void *, const void *>, size_t> Known;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_REPORTER_H
