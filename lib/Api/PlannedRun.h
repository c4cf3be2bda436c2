// What a job keeps for one set of shapes, and a run of that which is under way.

#ifndef VYRE_LIB_API_PLANNEDRUN_H
#define VYRE_LIB_API_PLANNEDRUN_H

#include "LoadedProgram.h"

#include "vyre/Runtime/Execution.h"

#include "llvm/Support/raw_ostream.h"

#include <memory>
#include <string>

namespace vyre {

/// The code, the plan, the loaded kernels and the temporaries. It has no memory for parameters.
struct PlannedRun {
  PlannedRun(std::shared_ptr<LoadedProgram> Program, LoadedProgram::SharedCode Code, RunPlan Plan);

  std::shared_ptr<LoadedProgram> Program;
  LoadedProgram::SharedCode Code;
  RunPlan Plan;
  Execution Steps;
  /// Whether a run can fail in a way that only waiting for it shows.
  bool MayFailLate;

  std::string Printed;
  llvm::raw_string_ostream Printer{Printed};
};

/// The job holds it, and so do the arrays that it writes, so that whoever comes first hears of a
/// trap.
class StartedRun {
public:
  explicit StartedRun(std::shared_ptr<PlannedRun> Planned) : Unfinished(std::move(Planned)) {}

  /// Waits, and reports a failure the first time.
  Error finish();
  Error finishIfFallible() {
    return Unfinished && Unfinished->MayFailLate ? finish() : Error::success();
  }
  bool hasFailed() const { return HasFailed; }

  /// The traps that were resumed, once it is finished.
  std::vector<std::string> Warnings;

private:
  std::shared_ptr<PlannedRun> Unfinished;
  bool HasFailed = false;
};

} // namespace vyre

#endif // VYRE_LIB_API_PLANNEDRUN_H
