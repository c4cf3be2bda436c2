#include "vyre/Compiler/PassManager.h"

#include "vyre/Format/Text.h"
#include "vyre/Support/Printable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <ctime>

namespace vyre {

/// Unlike the clock on the wall, this does not count what else the machine is doing.
static std::chrono::nanoseconds processorTime() {
  return std::chrono::duration<std::clock_t, std::ratio<1, CLOCKS_PER_SEC>>(std::clock());
}

static std::string textOf(const Module &M) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  printText(OS, M);
  return Text;
}

static void dump(raw_ostream &OS, StringRef When, const Pass &Around, const Module &M) {
  OS << compose("// -----// IR Dump {} {} //----- //\n{}", When, Around.Name,
                printable(textOf(M), "\n"));
}

bool PassInstrumentation::admits(const Pass &Next) {
  if (!Options.BisectLimit || !isTuningPass(Next))
    return true;
  const bool Runs = ++TuningPassesSeen <= *Options.BisectLimit;
  Log << compose("BISECT: {}running pass ({}) {}\n", Runs ? "" : "NOT ", TuningPassesSeen,
                 Next.Name);
  return Runs;
}

void PassInstrumentation::beforePass(const Pass &Next, const Module &M) {
  if (llvm::is_contained(Options.PrintBefore, &Next))
    dump(Log, "Before", Next, M);
  // A pass may rebuild nodes and yet change nothing, so only the text tells.
  if (Options.PrintChanged)
    TextBefore = textOf(M);
  if (Options.TimePasses)
    Start = processorTime();
}

void PassInstrumentation::afterPass(const Pass &Ran, const Module &M) {
  if (Options.TimePasses)
    Times[Ran.Name] += processorTime() - Start;
  if (llvm::is_contained(Options.PrintAfter, &Ran) ||
      (Options.PrintChanged && textOf(M) != TextBefore))
    dump(Log, "After", Ran, M);
}

void PassInstrumentation::printTimes() const {
  if (!Options.TimePasses)
    return;
  std::chrono::nanoseconds Total{};
  const auto PrintRow = [&](std::chrono::duration<double, std::milli> Elapsed, StringRef Name) {
    Log << llvm::format("%10.3f ms  ", Elapsed.count()) << Name << '\n';
  };
  Log << "Pass execution timing report\n";
  for (const auto &[Name, Elapsed] : Times) {
    PrintRow(Elapsed, Name);
    Total += Elapsed;
  }
  PrintRow(Total, "Total");
}

} // namespace vyre
