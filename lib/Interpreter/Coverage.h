// Which elements of a buffer the launches of a checked run have stored to since it was zeroed.

#ifndef VYRE_LIB_INTERPRETER_COVERAGE_H
#define VYRE_LIB_INTERPRETER_COVERAGE_H

#include "vyre/Interpreter/Finding.h"
#include "vyre/Runtime/RunPlan.h"

#include "llvm/ADT/BitVector.h"

#include <optional>

namespace vyre::interp {

class Coverage {
public:
  void add(const llvm::BitVector &Positions);
  /// Gaps are now no sign of a fault: the host has written, say, or the data has chosen the places.
  void excuse() { IsExcused = true; }

  /// A warning if some elements of an `out` have been stored to, but not all.
  std::optional<Finding> findGap(const PlannedBuffer &Result) const;

private:
  llvm::BitVector Stored;
  bool IsExcused = false;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_COVERAGE_H
