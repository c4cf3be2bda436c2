// Numbers the invocations of a launch, and cuts them into batches.

#ifndef VYRE_LIB_INTERPRETER_GRID_H
#define VYRE_LIB_INTERPRETER_GRID_H

#include "Values.h"

#include "vyre/IR/Module.h"

#include <optional>
#include <string>

namespace vyre::interp {

/// A batch is one workgroup or, where there is none, a run of neighbours. The invocations are
/// numbered batch after batch, with x changing fastest.
class Grid {
public:
  /// Without a workgroup, `Counts` counts invocations.
  Grid(Dim3 Counts, std::optional<Dim3> Workgroup);

  /// Saturates.
  uint64_t invocations() const { return Invocations; }
  /// The members of every batch but the last, which may have fewer.
  uint32_t width() const { return Width; }
  bool hasWorkgroup() const { return HasWorkgroup; }

  uint64_t size(unsigned Axis) const { return uint64_t{Counts[Axis]} * Workgroup[Axis]; }
  uint32_t groupCount(unsigned Axis) const { return Counts[Axis]; }
  Dim3 groupId(uint64_t Invocation) const;
  Dim3 localId(uint64_t Invocation) const;

  /// Writes the `global_id` of each member of the batch that starts at `First`.
  void writeGlobalIds(uint64_t First, const Register &Ids) const;

  /// "invocation 5", or "invocation (1, 0) of workgroup (3, 2)".
  std::string describe(uint64_t Invocation) const;

private:
  Dim3 Counts;
  Dim3 Workgroup;
  bool HasWorkgroup;
  uint32_t GroupInvocations;
  uint64_t Invocations;
  uint32_t Width;
};

} // namespace vyre::interp

#endif // VYRE_LIB_INTERPRETER_GRID_H
