#include "Check.h"

namespace vyre {

void Checks::add(const Diagnostic &Report) {
  ++(Report.Level == Severity::Error ? Errors : Warnings);
  Diags.report(Report.Level, Report.Loc, Report.Message).Notes = Report.Notes;
}

Error Checks::report(ArrayRef<Finding> Findings) {
  for (const Finding &Found : Findings) {
    Diagnostic Report = Found.Report;
    if (Found.Count > 1)
      Report.Message += compose(" ({} times)", Found.Count);
    add(Report);
  }
  if (Errors == 0)
    return Error::success();
  return Options.Check == CheckMode::Off ? diagnosed(ExitCode::CannotRun) : verdict();
}

Error Checks::runReference(const Kernel *K, const std::map<std::string, Array> &Inputs) {
  VYRE_TRY(Reference, interpret(K, Inputs, {.Check = true}));
  return report(Reference->Findings);
}

Error Checks::compare(Execution &Job, const RunPlan &Plan) {
  for (const PlannedBuffer &Planned : Plan.Buffers) {
    if (!Reference || !Planned.Param->isResult())
      continue;
    const std::string Name = Planned.Param->Name.str();
    VYRE_TRY(const Array Actual, Job.read(Planned.Param));
    const std::optional<std::string> Differences =
        compareArrays(Actual, Reference->Results.at(Name), Options.Allowed);
    if (!Differences)
      continue;
    Diagnostic Report = {Severity::Error,
                         Planned.Param->Loc,
                         compose("'{}' on '{}' differs from the interpreter's: {}", Name,
                                 Plan.DeviceName, *Differences),
                         {}};
    if (const auto Why = Reference->MayDiffer.find(Name); Why != Reference->MayDiffer.end())
      Report.note(Why->second.Loc, "'{}' may depend on {}", Name, Why->second.Cause).Level =
          Severity::Warning;
    add(Report);
  }
  return Error::success();
}

Error Checks::verdict() const {
  if (Errors == 0 && (Warnings == 0 || Options.Check != CheckMode::Strict))
    return Error::success();
  return llvm::make_error<Failure>(ExitCode::CheckFailed,
                                   compose("--check failed with {} and {}",
                                           countOf(Errors, "error"), countOf(Warnings, "warning")));
}

} // namespace vyre
