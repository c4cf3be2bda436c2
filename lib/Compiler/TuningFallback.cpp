// Tuning never makes a program fail. The passes keep within the limits that they can foresee, but
// what they write grows again when it is legalized, so only the finished code can tell. Where that
// fails, a bisection of the pipeline finds the pass to leave out.

#include "vyre/Compiler/Pipeline.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

class FallbackSearch {
public:
  FallbackSearch(PassList Pipeline, Diagnostics &Diags, PipelineRunner Run)
      : Pipeline(std::move(Pipeline)), Diags(Diags), Run(Run), Earlier(Diags.take()) {}

  Error run() {
    Trial Last = tryUpTo(Pipeline.size());
    if (Last.Outcome.Code != ExitCode::CannotRun)
      return finish(Last);
    // A program that fails as it was written gets the error that speaks of its own code.
    if (const Trial Untuned = tryUpTo(0); !Untuned.works())
      return finish(Untuned.Outcome.Code == ExitCode::CannotRun ? Untuned : Last);

    // Tuning works up to `Good`, and `Last` shows that it does not up to the end.
    for (size_t Good = 0; Last.Outcome.Code == ExitCode::CannotRun && Good < Pipeline.size();
         Last = tryUpTo(Pipeline.size())) {
      for (size_t Bad = Pipeline.size(); Bad - Good > 1;) {
        const size_t Middle = (Good + Bad) / 2;
        Trial Next = tryUpTo(Middle);
        (Next.works() ? Good : Bad) = Middle;
        if (!Next.works())
          Last = std::move(Next);
      }
      Earlier.push_back({Severity::Remark,
                         Location(),
                         compose("{}: this pass is left out, because after it {}",
                                 Pipeline[Good]->Name, Last.cause()),
                         {}});
      Pipeline.erase(Pipeline.begin() + static_cast<ptrdiff_t>(Good));
    }
    return finish(Last);
  }

private:
  struct Trial {
    FailureReport Outcome;
    std::vector<Diagnostic> Reported;

    bool works() const { return Outcome.Code == ExitCode::Success; }
    /// Without the fix, which is meant for whoever wrote the code.
    StringRef cause() const {
      const auto First = llvm::find_if(
          Reported, [](const Diagnostic &Each) { return Each.Level == Severity::Error; });
      return StringRef(First == Reported.end() ? Outcome.Message : First->Message).split(';').first;
    }
  };

  /// Runs the whole pipeline before a position, and only the required passes from there on.
  Trial tryUpTo(size_t End) {
    PassList Passes;
    for (auto [Position, Each] : llvm::enumerate(Pipeline))
      if (Position < End || !isTuningPass(*Each))
        Passes.push_back(Each);
    return {takeFailure(Run(Passes)), Diags.take()};
  }

  Error finish(const Trial &Chosen) {
    llvm::append_range(Earlier, Chosen.Reported);
    for (const Diagnostic &Each : Earlier)
      Diags.report(Each.Level, Each.Loc, Each.Message).Notes = Each.Notes;
    if (Chosen.works())
      return Error::success();
    return llvm::make_error<Failure>(Chosen.Outcome.Code, Chosen.Outcome.Message);
  }

  PassList Pipeline;
  Diagnostics &Diags;
  PipelineRunner Run;
  /// What is reported whichever trial is chosen.
  std::vector<Diagnostic> Earlier;
};

} // namespace

Error runWithFallback(PassList Pipeline, Diagnostics &Diags, PipelineRunner Run) {
  VYRE_CHECK(Diags.status());
  return FallbackSearch(std::move(Pipeline), Diags, Run).run();
}

} // namespace vyre
