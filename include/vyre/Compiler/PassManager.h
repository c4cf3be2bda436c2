// Runs passes, and lets a person watch them.

#ifndef VYRE_COMPILER_PASSMANAGER_H
#define VYRE_COMPILER_PASSMANAGER_H

#include "vyre/Compiler/Pipeline.h"

#include "llvm/ADT/MapVector.h"

#include <chrono>
#include <optional>
#include <string>

namespace vyre {

struct InstrumentationOptions {
  /// The passes around which the program is printed.
  PassList PrintBefore, PrintAfter;
  bool PrintChanged = false;
  bool TimePasses = false;
  /// How many tuning passes may run.
  std::optional<uint32_t> BisectLimit;

  bool isEnabled() const {
    return !PrintBefore.empty() || !PrintAfter.empty() || PrintChanged || TimePasses || BisectLimit;
  }
};

/// Dumps, timers and bisection, after LLVM's StandardInstrumentations.
class PassInstrumentation {
public:
  PassInstrumentation(const InstrumentationOptions &Options, raw_ostream &Log)
      : Options(Options), Log(Log) {}

  /// Asked once for each pass of a pipeline, in order, before any of them runs. So a number names
  /// the same pass in every tool, however often the pipeline is then run.
  bool admits(const Pass &Next);

  void beforePass(const Pass &Next, const Module &M);
  void afterPass(const Pass &Ran, const Module &M);
  void printTimes() const;

private:
  const InstrumentationOptions &Options;
  raw_ostream &Log;
  uint32_t TuningPassesSeen = 0;
  std::string TextBefore;
  std::chrono::nanoseconds Start{};
  llvm::MapVector<StringRef, std::chrono::nanoseconds> Times;
};

/// Runs passes, and verifies what they produce.
class PassManager {
public:
  explicit PassManager(PassContext Context, PassInstrumentation *Instruments = nullptr)
      : Context(Context), Instruments(Instruments) {}

  /// Verifies the result at the end, and after each pass if `VerifyEach`.
  Error run(ArrayRef<const Pass *> Passes, Module &M, bool VerifyEach);

private:
  PassContext Context;
  PassInstrumentation *Instruments;
};

} // namespace vyre

#endif // VYRE_COMPILER_PASSMANAGER_H
