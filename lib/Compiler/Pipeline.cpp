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

  // Bring a kernel, however it was written, into one form.
  Tuning("release-workgroup");
  Tuning("structure-returns");
  Tuning("shrink-grid");
  Tuning("fuse");
  Tuning("relax-floats");
  Tuning("unroll");
  Tuning("scalarize-locals");
  Tuning("flatten-grid");
  Tuning("unflatten-grid");
  Tuning("orient-grid");
  Tuning("skip-zeroing");
  Tuning("expose-reductions");

  // Map it to the hardware. A kernel that has a workgroup by then takes no schedule.
  Tuning("tile-contractions");
  Tuning("apply-schedules");
  Tuning("reserve-slots");
  Tuning("combine-atomics");

  Always("expand-trees");
  // These two change who runs what, so no check may go before them.
  Always("defer-returns");
  Always("zero-shared");
  // The grid is still exact here, which is what proves most indices.
  Tuning("remove-bounds-checks");
  Tuning("precompute-divisions");
  Tuning("shape-workgroup");

  if (Resident)
    Always("make-resident");
  Always("assign-workgroup");
  Always("zero-local");
  Always("flatten-workgroup");
  Always("flatten-chains");
  Always("fold-grid");
  Always("guard-accesses");
  Always("expand-atomics");
  Always("expand-ops");
  Tuning("canonicalize");
  Tuning("trim-parameters");
  Tuning("hoist");
  Tuning("share-subexpressions");
  Always("pass-ranks");
  Always("guard-loops");
  return Pipeline;
}

std::vector<const Pass *> passesBeforeScheduling() {
  std::vector<const Pass *> Passes = compilerPipeline(/*Tune=*/true);
  Passes.erase(llvm::find_if(Passes, [](const Pass *P) { return P->Name == "apply-schedules"; }),
               Passes.end());
  return Passes;
}

} // namespace vyre
