// vyre-opt: runs passes over a program, and prints it or facts about it.

#include "ExpectedDiagnostics.h"
#include "FileUses.h"

#include "vyre/Analysis/Statistics.h"
#include "vyre/Format/Digest.h"
#include "vyre/Format/Json.h"
#include "vyre/Format/Vir.h"
#include "vyre/Schedule/Scheduler.h"
#include "vyre/Support/Encoding.h"
#include "vyre/Support/File.h"
#include "vyre/Support/Json.h"
#include "vyre/Tools/Input.h"
#include "vyre/Tools/Mains.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <variant>

namespace vyre {
namespace {

constexpr ToolDescription OptDescription = {
    "vyre-opt",
    "Reads a program as text, JSON or VIR0 from FILE or standard "
    "input, runs passes over it in the\n"
    "order given, and prints it. With no pass it only verifies.",
    "  vyre-opt --canonicalize k.vyre\n"
    "  vyre-opt -O --remarks k.vyre\n"
    "  vyre-opt --print-stats k.vyre | jq .atomic_op_count\n"
    "  vyre-opt --emit=json k.vyre -o k.json\n",
    "run compiler passes over a GPU program"};

constexpr StringRef SplitMarker = "// -----";

enum class Form : uint8_t { Text, Json, Vir, VirHex };
enum class Report : uint8_t { Statistics, Digest };
using Action = std::variant<const Pass *, Report>;

struct OptOptions {
  ProgramOptions Program;
  std::vector<Action> Actions;
  std::optional<std::string> Output;
  std::map<std::string, uint32_t> Sizes;
  Form Emit = Form::Text;
  bool PrintSchedules = false;
  bool SplitInput = false;
  bool VerifyDiagnostics = false;
  bool PrintAfterEach = false;
  bool TimePasses = false;

  bool printsProgram() const {
    return Output || llvm::none_of(Actions, [](const Action &A) {
             return std::holds_alternative<Report>(A);
           });
  }

  OptionTable table() {
    OptionTable Table;
    Program.addCommonOptions(Table);
    Table.group("Output");
    Table.value("-o", "FILE", "Write the program here", Output);
    Table.choice("--emit", {"text", "json", "vir", "vir-hex"}, "The form of the program",
                 [this](size_t Index) { Emit = static_cast<Form>(Index); });
    Table.flag("--print-stats", "Print a JSON line of statistics for each kernel, at this point",
               [this] { Actions.emplace_back(Report::Statistics); });
    Table.flag("--print-digest", "Print a JSON line with the digests of each kernel, at this point",
               [this] { Actions.emplace_back(Report::Digest); });
    Table.flag("--print-schedule", "Print the schedules that -O would use, in place of the program",
               PrintSchedules);
    Table.value("--size", "NAME=N",
                "Choose schedules for this size or integer scalar, as vyre-run does",
                [this](StringRef Text) -> Error {
                  VYRE_TRY(const auto Parts, parseAssignment(Text, "NAME=N"));
                  VYRE_TRY(Sizes[Parts.first.str()], parseCount(Parts.second));
                  return Error::success();
                });

    Table.group("Testing");
    Table.flag("--split-input-file", "Treat each part between lines of '// -----' as a file",
               SplitInput);
    Table.flag("--verify-diagnostics",
               "Succeed if the diagnostics are those that 'expected-*' comments name",
               VerifyDiagnostics);
    Table.flag("--print-ir-after-all", "Print the program to standard error after each pass",
               PrintAfterEach);
    Table.flag("--time-passes", "Print the processor time of each pass to standard error",
               TimePasses);
    Table.group("Passes");
    Table.flag("-O", "The whole pipeline of vyre-translate",
               [this] { llvm::append_range(Actions, compilerPipeline(true)); });
    Table.flag("-O0", "That pipeline without tuning",
               [this] { llvm::append_range(Actions, compilerPipeline(false)); });
    for (const Pass &Each : allPasses())
      Table.flag(compose("--{}", Each.Name), Each.Summary,
                 [this, &Each] { Actions.emplace_back(&Each); });
    return Table;
  }
};

/// The parts share the file's buffer, so diagnostics keep the file's own line numbers.
SmallVector<StringRef> splitAtMarkers(StringRef Text) {
  SmallVector<StringRef> Parts;
  const char *Start = Text.begin();
  for (StringRef Rest = Text; !Rest.empty();) {
    const StringRef Line = Rest.take_front(std::min(Rest.find('\n'), Rest.size() - 1) + 1);
    Rest = Rest.drop_front(Line.size());
    if (Line.trim() == SplitMarker) {
      Parts.emplace_back(Start, Line.begin() - Start);
      Start = Line.end();
    }
  }
  Parts.emplace_back(Start, Text.end() - Start);
  return Parts;
}

class OptDriver {
public:
  OptDriver(OptOptions &Options, Workspace &Work) : Options(Options), Work(Work) {}

  Error run() {
    VYRE_TRY(Device, readTarget(Options.Program.TargetName));
    VYRE_TRY(const InputFile Input, readInput(Options.Program.Input, Work));
    if (Options.Output && Options.Program.Input == "-" && Input.Bytes.trim().empty())
      return badInput("-o names the file to write, and standard input has no program; name one");
    ExitCode Worst = ExitCode::Success;
    for (auto [Index, Part] :
         llvm::enumerate(Options.SplitInput ? splitAtMarkers(Input.Bytes)
                                            : SmallVector<StringRef>{Input.Bytes})) {
      if (Index > 0 && Options.Emit == Form::Text)
        Printed << SplitMarker << '\n';
      FailureReport Outcome = takeFailure(runPart({Input.Name, Part}));
      if (!Outcome.Message.empty())
        return llvm::make_error<Failure>(Outcome.Code, Outcome.Message);
      if (Options.VerifyDiagnostics) {
        checkExpectedDiagnostics(Part, Options.Program.ShowRemarks, Work.Diags);
        Outcome = takeFailure(Work.Diags.status());
      }
      Worst = std::max(Worst, Outcome.Code);
      Work.flushDiagnostics(Options.Program.ShowRemarks);
    }
    if (Options.TimePasses)
      printTimes();
    if (Worst == ExitCode::Success)
      VYRE_CHECK(checkDefinitionsUsed(Options.Program));
    // As in mlir-opt, the sound parts of a split file are shown even so; but no file is replaced.
    if (Worst == ExitCode::Success || (Options.SplitInput && Options.Output.value_or("-") == "-"))
      VYRE_CHECK(writeOutputs(Input));
    return Worst == ExitCode::Success ? Error::success() : diagnosed(Worst);
  }

private:
  Error runPart(const InputFile &Input) {
    VYRE_TRY(Module M, readProgram(Input, Options.Program, Work));
    Builder B(Work.Ctx);
    Choices Chosen = fixedChoices(Options.Program, Device, Work);
    VYRE_CHECK(takeSizes(M));
    PassContext Context{.B = B,
                        .Diags = Work.Diags,
                        .Device = Device,
                        .Chosen = &Chosen,
                        .Request = &Options.Program.Scheduling};
    PassManager Passes(Context);
    if (Options.PrintSchedules) {
      // The other tools compile only the entry, and would refuse a schedule for any other kernel.
      if (M.entry()) {
        VYRE_TRY(M, selectEntry(M, std::nullopt));
      }
      VYRE_CHECK(Passes.run(passesBeforeScheduling(), M, /*VerifyEach=*/false));
      printSchedules(Printed, chooseSchedules(M, Context));
      return Work.Diags.status();
    }
    Passes.observe([&](const Pass &Ran, const Module &Result, std::chrono::nanoseconds Elapsed) {
      Times[Ran.Name] += Elapsed;
      if (Options.PrintAfterEach)
        printText(llvm::errs() << "// -----// IR Dump After " << Ran.Name << " //----- //\n",
                  Result);
    });
    for (const Action &Next : Options.Actions) {
      if (const auto *Wanted = std::get_if<Report>(&Next))
        report(*Wanted, M);
      else
        VYRE_CHECK(Passes.run(std::get<const Pass *>(Next), M, /*VerifyEach=*/true));
    }
    return Options.printsProgram() ? emit(M) : Error::success();
  }

  /// A sample has every size of the entry, and every length that no shape gives.
  Error takeSizes(const Module &M) {
    if (Options.Sizes.empty())
      return Error::success();
    VYRE_TRY(const Module Chosen, selectEntry(M, std::nullopt));
    SizeSample &Sample = Options.Program.Scheduling.Sizes.emplace();
    SmallVector<StringRef> Names;
    for (const Decl *Named : namesOf(*Chosen.entry())) {
      const auto *Memory = dyn_cast<Buffer>(Named);
      if (Memory ? !Memory->Shape.empty() || Memory->lacksShape()
                 : !Named->Ty.isInteger() || Named->Ty.isVector())
        continue;
      Names.push_back(Named->Name);
      if (const auto Given = Options.Sizes.find(Named->Name.str()); Given != Options.Sizes.end())
        Sample[Given->first] = Value::fromInteger(Memory ? Type::U32 : Named->Ty, Given->second);
      else if (Memory || cast<Variable>(Named)->Role == VariableKind::Size)
        return badInput("--size gives '{}' no value; add --size {}=N", Named->Name, Named->Name);
    }
    for (const auto &[Name, Number] : Options.Sizes)
      if (!Sample.contains(Name))
        return badInput("--size: '{}' has no size or integer scalar '{}'; {}", Chosen.entry()->Name,
                        Name, suggest(Name, Names, "leave it out"));
    return Error::success();
  }

  Error emit(const Module &M) {
    if (Options.Emit == Form::Text || Options.Emit == Form::Json) {
      Options.Emit == Form::Json ? printJson(Printed, M) : printText(Printed, M);
      return Error::success();
    }
    if (Options.Emit == Form::Vir && Options.Output.value_or("-") == "-" &&
        llvm::outs().is_displayed())
      return badInput("VIR0 is binary, and this is a terminal; use -o FILE, or --emit=vir-hex");
    VYRE_TRY(const Module Chosen, selectEntry(M, std::nullopt));
    if (!Chosen.Pipelines.empty())
      return badInput(
          "VIR0 cannot hold the pipeline '{}'; use text or JSON, or choose a kernel with --entry",
          Chosen.entry()->Name);
    VYRE_TRY(const std::string Bytes,
             writeVir(*withoutFunctions(Chosen, Work).Kernels[0], Work.Diags));
    Printed << (Options.Emit == Form::Vir ? Bytes : toVirHex(Bytes));
    return Error::success();
  }

  void addDigests(Json &Line, const Kernel *K) {
    Line.add("digest", digest(*K));
    Module Alone;
    Alone.Kernels = {K};
    if (const std::optional<VirIdentity> Upstream =
            virIdentityOf(*withoutFunctions(Alone, Work).Kernels[0]))
      Line.add("fingerprint", Upstream->Fingerprint).add("cache_digest", Upstream->CacheDigest);
  }

  void report(Report Wanted, const Module &M) {
    for (const Kernel *K : M.Kernels) {
      Json Line = Json::object().add("name", K->Name);
      if (Wanted == Report::Digest)
        addDigests(Line, K);
      else
        for (const auto &[Name, Count] : Counted.get(*K).fields())
          Line.add(Name, Count);
      Line.print(Reports, JsonStyle::Line);
      Reports << '\n';
    }
  }

  void printTimes() const {
    std::chrono::nanoseconds Total{};
    const auto PrintRow = [](std::chrono::duration<double, std::milli> Elapsed, StringRef Name) {
      llvm::errs() << llvm::format("%10.3f ms  ", Elapsed.count()) << Name << '\n';
    };
    llvm::errs() << "Pass execution timing report\n";
    for (const auto &[Name, Elapsed] : Times) {
      PrintRow(Elapsed, Name);
      Total += Elapsed;
    }
    PrintRow(Total, "Total");
  }

  /// After `cat k.vyre | vyre-opt -o k.vyre`, only the contents show that the output is the source.
  bool wouldReplacePiped(const InputFile &Input) const {
    if (Options.Program.Input != "-" || !Options.Output || Input.Bytes == PrintedText ||
        !llvm::sys::fs::is_regular_file(*Options.Output))
      return false;
    const auto Old = llvm::expectedToStdOptional(readTextFile(*Options.Output));
    return Old && (*Old)->getBuffer() == Input.Bytes;
  }

  Error writeOutputs(const InputFile &Input) {
    FileUses Uses;
    Uses.readsProgram(Options.Program, Work.Diags.sources());
    Uses.writes("-o", Options.Output.value_or("-"), FileUses::Product::Program);
    VYRE_CHECK(Uses.check());
    if (wouldReplacePiped(Input))
      return badInput("-o would overwrite '{}', which is read as the program; name another file",
                      *Options.Output);
    OutputFiles Files;
    VYRE_CHECK(Files.add("-", ReportText));
    if (Options.printsProgram())
      VYRE_CHECK(Files.add(Options.Output.value_or("-"), PrintedText));
    return Files.commit();
  }

  OptOptions &Options;
  Workspace &Work;
  Target Device;
  StatisticsCache Counted;
  llvm::MapVector<StringRef, std::chrono::nanoseconds> Times;
  std::string PrintedText, ReportText;
  llvm::raw_string_ostream Printed{PrintedText}, Reports{ReportText};
};

} // namespace

int optMain(ArrayRef<const char *> Arguments) {
  OptOptions Options;
  return runTool(Arguments, OptDescription, Options.table(), Options.Program,
                 [&](Workspace &Work) { return OptDriver(Options, Work).run(); });
}

} // namespace vyre
