#include "PlannedRun.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

static bool mayTrap(const Abi &Interface) {
  return llvm::any_of(Interface.EntryPoints,
                      [](const EntryPoint &Each) { return !Each.Failures.empty(); });
}

PlannedRun::PlannedRun(std::shared_ptr<LoadedProgram> Program, LoadedProgram::SharedCode Code,
                       RunPlan Plan)
    : Program(std::move(Program)), Code(std::move(Code)), Plan(std::move(Plan)),
      Steps(this->Program->On.gpu(), this->Code->Words, this->Plan),
      MayFailLate(mayTrap(this->Code->Interface) || !this->Plan.Files.empty()) {
  Steps.printTo(&Printer);
}

Error StartedRun::finish() {
  const std::shared_ptr<PlannedRun> Planned = std::exchange(Unfinished, nullptr);
  if (!Planned)
    return Error::success();
  Error Outcome = Planned->Steps.finish();
  HasFailed = static_cast<bool>(Outcome);
  Warnings = Planned->Steps.warnings();
  return Outcome;
}

} // namespace vyre
