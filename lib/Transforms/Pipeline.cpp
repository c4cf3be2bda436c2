// The order of the passes.

#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/STLExtras.h"

#include <cassert>

namespace vyre {

std::vector<const Pass *> compilerPipeline(bool Tune, bool Resident) {
  std::vector<const Pass *> Pipeline;
  const auto Always = [&](StringRef Name) {
    Pipeline.push_back(llvm::find_if(allPasses(), [&](const Pass &P) { return P.Name == Name; }));
    assert(Pipeline.back() != allPasses().end() && "no such pass");
  };
  // A slot of a resident launch is an invocation of the program as it was written.
  const auto Tuning = [&](StringRef Name) {
    if (Tune && (!Resident || Name == "canonicalize" || Name == "remove-bounds-checks"))
      Always(Name);
  };

  Always("inline");
  Always("lower-intrinsics");
  Always("settle-grid");
  Tuning("canonicalize");

  // Bring an elementwise kernel, however it was written, into one form, and widen that.
  Tuning("release-workgroup");
  Tuning("structure-returns");
  Tuning("shrink-grid");
  Tuning("fuse");
  Tuning("flatten-grid");
  Tuning("skip-zeroing");
  Tuning("coarsen");

  // These two change who runs what, so no check may go before them.
  Always("defer-returns");
  Always("zero-shared");
  // The grid is still exact here, which is what proves most indices.
  Tuning("remove-bounds-checks");

  if (Resident)
    Always("make-resident");
  Always("assign-workgroup");
  Always("flatten-workgroup");
  Always("fold-grid");
  Always("guard-accesses");
  Always("expand-atomics");
  Always("expand-ops");
  Tuning("canonicalize");
  Always("guard-loops");
  return Pipeline;
}

} // namespace vyre
