#include "vyre/Tools/CommandLine.h"

#include "vyre/IR/Value.h"
#include "vyre/Support/File.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>
#include <deque>

namespace vyre {

namespace cl = llvm::cl;

void OptionTable::flag(StringRef Flag, StringRef Help, std::function<void()> Apply) {
  Options.push_back({Flag.str(), Option::Takes::Nothing, "", Help.str(), Group,
                     [Apply = std::move(Apply)](StringRef) {
                       Apply();
                       return Error::success();
                     }});
}

void OptionTable::flag(StringRef Flag, StringRef Help, bool &Target) {
  flag(Flag, Help, [&Target] { Target = true; });
}

void OptionTable::value(StringRef Flag, StringRef ValueName, StringRef Help,
                        Option::Handler Apply) {
  Options.push_back(
      {Flag.str(), Option::Takes::Value, ValueName.str(), Help.str(), Group, std::move(Apply)});
}

void OptionTable::value(StringRef Flag, StringRef ValueName, StringRef Help,
                        std::optional<std::string> &Target) {
  value(Flag, ValueName, Help, [&Target](StringRef Given) -> Error {
    Target = Given.str();
    return Given.empty() ? badInput("the value is empty; give one") : Error::success();
  });
}

void OptionTable::optionalValue(StringRef Flag, StringRef ValueName, StringRef Help,
                                Option::Handler Apply) {
  value(Flag, ValueName, Help, std::move(Apply));
  Options.back().Argument = Option::Takes::OptionalValue;
}

void OptionTable::choice(StringRef Flag, ArrayRef<StringRef> Choices, StringRef Help,
                         std::function<void(size_t)> Apply) {
  value(Flag, llvm::join(Choices, "|"), Help,
        [Names = Choices.vec(), Apply = std::move(Apply)](StringRef Given) -> Error {
          const auto Chosen = llvm::find(Names, Given);
          if (Chosen == Names.end())
            return badInput("unknown value '{}'; use {}", Given, quotedList(Names));
          Apply(Chosen - Names.begin());
          return Error::success();
        });
}

static void printHelp(raw_ostream &OS, const ToolDescription &Tool, ArrayRef<Option> Options) {
  constexpr size_t HelpColumn = 28;
  OS << "usage: " << Tool.Name << " [FILE] [options]\n\n" << Tool.Overview << '\n';
  StringRef Group;
  for (const Option &Each : Options) {
    if (Each.Group != Group)
      OS << '\n' << (Group = Each.Group) << ":\n";
    const bool IsJoined =
        StringRef(Each.Flag).starts_with("--") && !StringRef(Each.ValueName).contains('=');
    const std::string Usage = Each.Argument == Option::Takes::OptionalValue
                                  ? compose("  {}[={}]", Each.Flag, Each.ValueName)
                                  : compose("  {}{}{}", Each.Flag,
                                            Each.ValueName.empty() ? ""
                                            : IsJoined             ? "="
                                                                   : " ",
                                            Each.ValueName);
    const bool Wraps = Usage.size() + 2 > HelpColumn;
    OS << Usage << (Wraps ? "\n" : "");
    OS.indent(Wraps ? HelpColumn : HelpColumn - Usage.size()) << Each.Help << '\n';
  }
  OS << "\nExamples:\n" << Tool.Examples;
}

namespace {

/// One occurrence of an option, or of a file name if `Given` is null.
struct Occurrence {
  const Option *Given;
  std::string Value;
};

/// llvm::cl starts each line of a complaint with the tool's name, and so does our report.
std::string withoutToolName(StringRef Complaint) {
  SmallVector<StringRef> Lines;
  for (const StringRef Line : llvm::split(Complaint.trim(), '\n'))
    Lines.push_back(Line.contains(": ") ? Line.split(": ").second : Line);
  return llvm::join(Lines, "; ");
}

/// Lets llvm::cl cut the arguments into options and values, and leaves their meaning to the table.
Expected<std::vector<Occurrence>> splitArguments(ArrayRef<const char *> Arguments,
                                                 ArrayRef<Option> Options) {
  // LLVM registers options of its own on first use, such as --color and --stats. None is ours.
  cl::getRegisteredOptions();
  cl::ResetCommandLineParser();
  std::vector<Occurrence> Found;
  std::deque<cl::list<std::string>> Registered;
  const auto Record = [&Found](const Option *Given) {
    return cl::callback(
        [&Found, Given](const std::string &Value) { Found.push_back({Given, Value}); });
  };
  Registered.emplace_back(cl::Positional, Record(nullptr));
  for (const Option &Each : Options) {
    const cl::ValueExpected Expectation =
        Each.Argument == Option::Takes::Nothing ? cl::ValueDisallowed
        : Each.Argument == Option::Takes::Value ? cl::ValueRequired
                                                : cl::ValueOptional;
    Registered.emplace_back(StringRef(Each.Flag).ltrim('-'), Expectation,
                            Each.Flag == "-D" ? cl::Prefix : cl::NormalFormatting, Record(&Each));
  }
  std::string Complaint;
  llvm::raw_string_ostream OS(Complaint);
  const bool IsSound =
      cl::ParseCommandLineOptions(static_cast<int>(Arguments.size()), Arguments.data(), "", &OS);
  cl::ResetCommandLineParser();
  if (!IsSound)
    return Complaint.empty() ? diagnosed() : badInput("{}", withoutToolName(Complaint));
  return Found;
}

} // namespace

Expected<bool> parseCommandLine(ArrayRef<const char *> Arguments, const ToolDescription &Tool,
                                const OptionTable &Table, std::string &Input) {
  bool WantsHelp = false;
  bool WantsVersion = false;
  OptionTable All = Table;
  All.group("General");
  All.flag("--help", "Print this help", WantsHelp);
  All.flag("-h", "The same", WantsHelp);
  All.flag("--version", "Print the version", WantsVersion);

  VYRE_TRY(const std::vector<Occurrence> Found, splitArguments(Arguments, All.options()));
  std::optional<std::string> Named;
  for (const auto &[Given, Value] : Found) {
    if (Given)
      VYRE_CHECK(withContext(Given->Flag, Given->Apply(Value)));
    else if (const std::optional<std::string> Earlier = std::exchange(Named, Value))
      return badInput("both '{}' and '{}' are given as the input; {} reads one file", *Earlier,
                      Value, Tool.Name);
  }
  Input = Named.value_or(Input);
  if (!WantsHelp && !WantsVersion)
    return true;
  VYRE_CHECK(writeFile("-", [&](raw_ostream &OS) {
    if (WantsHelp)
      printHelp(OS, Tool, All.options());
    else
      OS << Tool.Name << " " VYRE_VERSION "\n";
    return Error::success();
  }));
  return false;
}

Expected<uint32_t> parseCount(StringRef Text) {
  uint32_t Count = 0;
  if (Text.getAsInteger(10, Count))
    return badInput("'{}' is not a count; give a decimal number from 0 to {}", Text, UINT32_MAX);
  return Count;
}

Expected<double> parseNonNegative(StringRef Text) {
  const std::optional<Value> Number = Value::fromDecimal(Type::F64, Text);
  if (!Number || std::isnan(Number->asDouble()) || Number->asDouble() < 0)
    return badInput("'{}' is not a number of 0 or more; give one such as 1e-6", Text);
  return Number->asDouble();
}

Expected<std::pair<StringRef, StringRef>> parseAssignment(StringRef Text, StringRef Form) {
  const auto [Name, Value] = Text.split('=');
  if (Name.empty() || Value.empty())
    return badInput("'{}' is not of the form {}; give both parts", Text, Form);
  return std::pair(Name, Value);
}

} // namespace vyre
