#include "vyre/Tools/Tool.h"

#include "vyre/Support/Printable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/raw_ostream.h"

namespace vyre {

void ProgramOptions::noteResponseFiles(ArrayRef<StringRef> Words) {
  for (const StringRef Word : Words)
    if (Word.starts_with("@") && llvm::sys::fs::is_regular_file(Word.drop_front()))
      ResponseFiles.push_back(Word.drop_front().str());
}

void ProgramOptions::addCommonOptions(OptionTable &Table) {
  Table.group("The program");
  Table.value(
      "-D", "NAME=VALUE", "Override a 'const' or a 'type'", [this](StringRef Text) -> Error {
        VYRE_TRY(const auto Parts, parseAssignment(Text, "NAME=VALUE"));
        llvm::erase_if(Definitions,
                       [&](const Definition &Earlier) { return Earlier.Name == Parts.first; });
        Definitions.push_back({Parts.first.str(), Parts.second.str()});
        return Error::success();
      });
  Table.value("-I", "DIR", "Also look for imports in this folder; give any number",
              [this](StringRef Folder) -> Error {
                SearchPath.push_back(Folder.str());
                return Error::success();
              });
  Table.value("--entry", "NAME",
              "The kernel or pipeline to use (default: the last pipeline, or the only kernel)",
              Entry);
  Table.value("--link", "FILE", "A program that an imported Call may name; give any number",
              [this](StringRef Path) -> Error {
                Libraries.push_back(Path.str());
                return Error::success();
              });
  Table.value("--target", "portable|FILE",
              "The device to compile for; FILE is from 'vyre-run --describe-device'", TargetName);
  Table.value("--tune", "CHOICE=VALUE", "Fix one of the choices that tuning makes",
              [this](StringRef Text) -> Error {
                VYRE_TRY(const auto Parts, parseAssignment(Text, "CHOICE=VALUE"));
                VYRE_TRY(const uint32_t Wanted, parseCount(Parts.second));
                return Tuning.fix(Parts.first, Wanted);
              });
  for (const auto [Index, Name] : llvm::enumerate(spellings<Choice>()))
    for (const uint32_t Each : valuesOf(static_cast<Choice>(Index)))
      Table.offer(compose("{}={}", Name, Each));
  Table.value("--tuning", "FILE", "The constants and choices that 'vyre-run --autotune' saves",
              TuningFile);
  Table.value("--schedule", "FILE",
              "Schedules to follow, as 'vyre-opt --print-schedule' prints them", ScheduleFile);
  Table.flag("--remarks", "Say what each tuning pass did, or why it did not", ShowRemarks);
  Table.flag("--allow-unchecked", "Put no check back where an internal form cannot be proved",
             AllowUnchecked);
}

void ProgramOptions::addCodeOptions(OptionTable &Table) {
  Table.flag("-O0", "Do no tuning", [this] { Tune = false; });
  Table.flag("-O", "Tune (the default)", [this] { Tune = true; });
  for (const StringRef Level : {"-O1", "-O2", "-O3"})
    Table.alias(Level);
  Table.choice("--inline-params", spellings<InlineMode>(),
               "When parameters travel as push constants",
               [this](size_t Index) { Inlining = static_cast<InlineMode>(Index); });
  Table.flag("--by-address",
             "Reach buffers through their addresses, so that they may pass the binding range",
             ByAddress);
  Table.optionalValue("--resident", "GROUPS",
                      "Run each grid as a queue that persistent workers drain",
                      [this](StringRef Text) -> Error {
                        VYRE_TRY(Resident, Text.empty() ? 0 : parseCount(Text));
                        return Error::success();
                      });
}

static void addPrintOptions(OptionTable &Table, StringRef When, PassList &Around) {
  Table.value(compose("--print-{}", When), "PASS,...",
              compose("Print the program to standard error {} these passes", When),
              [&Around](StringRef Text) -> Error {
                VYRE_TRY(const PassList Named, parsePipeline(Text));
                llvm::append_range(Around, Named);
                return Error::success();
              });
  for (const Pass &Each : allPasses())
    Table.offer(Each.Name.str());
  Table.toggle(compose("--print-{}-all", When), compose("... or {} every pass", When),
               [&Around](bool IsOn) {
                 Around.clear();
                 if (IsOn)
                   llvm::append_range(Around, llvm::make_pointer_range(allPasses()));
               });
  Table.alias(compose("--print-ir-{}-all", When));
}

void ProgramOptions::addPassOptions(OptionTable &Table) {
  Table.group("Watching the passes");
  addPrintOptions(Table, "before", Instrumentation.PrintBefore);
  addPrintOptions(Table, "after", Instrumentation.PrintAfter);
  Table.flag("--print-changed", "... or after each pass that changes it",
             Instrumentation.PrintChanged);
  Table.flag("--time-passes", "Print the processor time of each pass to standard error",
             Instrumentation.TimePasses);
  Table.value("--opt-bisect-limit", "N",
              "Run only the first N tuning passes, or all for -1, and list them",
              [this](StringRef Text) -> Error {
                VYRE_TRY(Instrumentation.BisectLimit, Text == "-1" ? UINT32_MAX : parseCount(Text));
                return Error::success();
              });
}

raw_ostream &Workspace::log() const { return Log ? *Log : llvm::errs(); }

size_t Workspace::flushDiagnostics(bool ShowRemarks) {
  constexpr size_t MostOfAKind = 50;
  raw_ostream &OS = log();
  size_t Errors = 0;
  size_t Warnings = 0;
  size_t Printed = 0;
  for (const Diagnostic &Reported : Diags.take()) {
    if (Reported.Level == Severity::Remark
            ? !ShowRemarks
            : ++(Reported.Level == Severity::Error ? Errors : Warnings) > MostOfAKind)
      continue;
    print(OS, Reported, Diags.sources());
    ++Printed;
  }
  if (Errors > MostOfAKind || Warnings > MostOfAKind)
    OS << "more " << (Errors > MostOfAKind ? "errors" : "warnings") << " are not shown\n";
  return Printed;
}

int runTool(ArrayRef<const char *> Arguments, const ToolDescription &Tool, const OptionTable &Table,
            ProgramOptions &Program, function_ref<Error(Workspace &)> Run) {
  Workspace Work;
  Program.noteResponseFiles(SmallVector<StringRef>(Arguments));
  const FailureReport Outcome = takeFailure([&]() -> Error {
    VYRE_TRY(const bool HasWork, parseCommandLine(Arguments, Tool, Table, Program.Input));
    return HasWork ? Run(Work) : Error::success();
  }());
  Work.flushDiagnostics(Program.ShowRemarks);
  if (!Outcome.Message.empty())
    llvm::WithColor::error(llvm::errs(), Tool.Name) << printableMessage(Outcome.Message) << '\n';
  // With standard error closed there is nobody to tell, and LLVM would abort.
  llvm::errs().clear_error();
  return static_cast<int>(Outcome.Code);
}

} // namespace vyre
