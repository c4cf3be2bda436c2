// The passes, and the one place that orders them.

#ifndef VYRE_TRANSFORMS_PASSES_H
#define VYRE_TRANSFORMS_PASSES_H

#include "vyre/IR/Builder.h"
#include "vyre/Plan/Choices.h"
#include "vyre/Plan/Resident.h"
#include "vyre/Plan/Target.h"
#include "vyre/Support/Diagnostics.h"

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace vyre {

struct ScheduleRequest;

struct PassContext {
  Builder &B;
  Diagnostics &Diags;
  const Target &Device;
  /// Whether tuning may turn one launch into several, or into a choice among several.
  bool MayAddLaunches = true;
  std::optional<ResidentRequest> Resident = std::nullopt;
  /// Where the user has a say in tuning.
  Choices *Chosen = nullptr;
  const ScheduleRequest *Request = nullptr;

  uint32_t choose(Choice Which, uint32_t Proposed) const {
    return Chosen ? Chosen->choose(Which, Proposed) : Proposed;
  }
};

/// One form of a kernel. It has the same parameters and sizes by name, but for its `let`s.
struct Variant {
  /// Becomes the last part of its entry point's name.
  std::string Name;
  /// A host expression over the original's sizes and parameters, or null for "otherwise".
  const Expr *Condition;
  const Kernel *Code;
  /// These run first. A result of theirs that the original lacks is a temporary, which the later
  /// ones read under its name.
  std::vector<const Kernel *> Preparations = {};
};

using ModulePass = Module(const Module &, PassContext &);
using KernelPass = const Kernel *(const Kernel *, PassContext &);
using LoweringPass = KernelPass;
/// For a settled module.
using SchedulingPass = ModulePass;
/// The first variant whose condition holds is launched. The last has none.
using VariantsPass = std::vector<Variant>(const Kernel *, PassContext &);

#define VYRE_PASS(Function, Flag, Scope, Summary) Scope##Pass Function;
#include "vyre/Transforms/Passes.def"

/// Gives the host what no single dispatch can do: files, cuts and the counts of indirect launches.
/// The pipelines are as inline-pipelines leaves them.
Module moveWorkToHost(const Module &M, PassContext &Context);

struct Pass {
  StringRef Name;
  StringRef Summary;
  ModulePass *Run;
  bool NeedsSettledGrid = false;
};

ArrayRef<Pass> allPasses();

/// What takes a verified module to the form that the emitter encodes.
std::vector<const Pass *> compilerPipeline(bool Tune, bool Resident = false);

/// The part of the tuned pipeline that comes before apply-schedules.
std::vector<const Pass *> passesBeforeScheduling();

/// Runs passes over a fresh copy of a module, and does whatever else may fail on their result.
using PipelineRunner = function_ref<Error(ArrayRef<const Pass *>)>;

/// Calls `Run` with the tuned pipeline. If that fails with cannotRun() and the untuned one does
/// not, calls it until it has found the passes to leave out. On success, the last call is the one
/// to keep.
Error runTunedPipeline(bool Resident, Diagnostics &Diags, PipelineRunner Run);

/// Runs passes, and verifies what they produce.
class PassManager {
public:
  using Observer = std::function<void(const Pass &, const Module &, std::chrono::nanoseconds)>;

  explicit PassManager(PassContext Context) : Context(Context) {}

  /// Called after each pass with its result and the time that it took.
  void observe(Observer Callback) { AfterEach = std::move(Callback); }

  /// Verifies the result at the end, and after each pass if `VerifyEach`.
  Error run(ArrayRef<const Pass *> Passes, Module &M, bool VerifyEach);

private:
  PassContext Context;
  Observer AfterEach;
};

} // namespace vyre

#endif // VYRE_TRANSFORMS_PASSES_H
