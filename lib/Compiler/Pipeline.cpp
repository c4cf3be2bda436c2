// The order of the passes.

#include "vyre/Compiler/Pipeline.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <cassert>

namespace vyre {

static const Pass *findPass(StringRef Name) {
  const auto *Found = llvm::find_if(allPasses(), [&](const Pass &P) { return P.Name == Name; });
  return Found == allPasses().end() ? nullptr : Found;
}

PassList compilerPipeline(bool Tune, bool Resident) {
  PassList Pipeline;
  const auto Always = [&](StringRef Name) {
    Pipeline.push_back(findPass(Name));
    assert(Pipeline.back() && "no such pass");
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
  // It follows the formula as it is written, through all its launches.
  Tuning("tile-attention");
  Tuning("fuse");
  Tuning("relax-floats");
  Tuning("unroll");
  Tuning("scalarize-locals");
  Tuning("flatten-grid");
  Tuning("unflatten-grid");
  Tuning("orient-grid");
  Tuning("coarsen-atomics");
  Tuning("skip-zeroing");
  Tuning("expose-reductions");

  // Map it to the hardware. A kernel that has a workgroup by then takes no schedule.
  Tuning("apply-schedules");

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
  Tuning("promote-integers");
  Tuning("canonicalize");
  Tuning("trim-parameters");
  Tuning("hoist");
  Tuning("share-subexpressions");
  Always("pass-ranks");
  Always("guard-loops");
  return Pipeline;
}

PassList passesBeforeScheduling() {
  PassList Passes = compilerPipeline(/*Tune=*/true);
  Passes.erase(llvm::find_if(Passes, [](const Pass *P) { return P->Name == "apply-schedules"; }),
               Passes.end());
  return Passes;
}

bool isTuningPass(const Pass &Candidate) {
  static const PassList Tuned = compilerPipeline(/*Tune=*/true);
  static const PassList Untuned = compilerPipeline(/*Tune=*/false);
  return llvm::is_contained(Tuned, &Candidate) && !llvm::is_contained(Untuned, &Candidate);
}

Expected<PassList> parsePipeline(StringRef Text) {
  SmallVector<StringRef> Names;
  Text.split(Names, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  PassList Passes;
  for (const StringRef Name : llvm::map_range(Names, [](StringRef Each) { return Each.trim(); })) {
    if (llvm::is_contained({"default<O0>", "default<O1>", "default<O2>", "default<O3>"}, Name))
      llvm::append_range(Passes, compilerPipeline(/*Tune=*/Name != "default<O0>"));
    else if (const Pass *Named = findPass(Name))
      Passes.push_back(Named);
    else
      return badInput(
          "unknown pass '{}'; {}", Name,
          suggest(Name, llvm::map_to_vector(allPasses(), [](const Pass &P) { return P.Name; }),
                  "see 'vyre-opt --list-passes'"));
  }
  return Passes;
}

} // namespace vyre
