#include "vyre/Tools/CommandLine.h"
#include "Help.h"

#include "vyre/IR/Value.h"
#include "vyre/Support/File.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>

namespace vyre {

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

/// As in LLVM's tools, one dash is as good as two.
static const Option *findOption(const OptionTable &Table, StringRef Flag) {
  const auto *Found = llvm::find_if(Table.options(), [Name = Flag.ltrim('-')](const Option &Each) {
    return StringRef(Each.Flag).ltrim('-') == Name;
  });
  return Found == Table.options().end() ? nullptr : Found;
}

static Error unknownOption(const OptionTable &Table, StringRef Flag) {
  const auto Flags =
      llvm::map_to_vector(Table.options(), [](const Option &Each) { return StringRef(Each.Flag); });
  return badInput("unknown option '{}'; {}", Flag, suggest(Flag, Flags, "see --help"));
}

/// An optional value of the form NAME=VALUE cannot be mistaken, so it may be a word of its own.
static bool startsWithAssignmentFor(const Option &Given, ArrayRef<StringRef> Words) {
  return StringRef(Given.ValueName).contains('=') && !Words.empty() && Words[0].contains('=') &&
         !Words[0].starts_with("-") && !llvm::sys::fs::exists(Words[0]);
}

/// Applies the option that `Word` starts, which may take its value from `Rest`. Returns it, or null
/// if the word held a value too.
static Expected<const Option *> applyOption(StringRef Word, ArrayRef<StringRef> &Rest,
                                            const OptionTable &Table) {
  auto [Flag, Value] = Word.split('=');
  bool HasValue = Word.contains('=');
  if (Word.starts_with("-D") && Flag != "-D") {
    std::tie(Flag, Value) = std::pair(Word.take_front(2), Word.drop_front(2));
    HasValue = true;
  }
  const Option *Given = findOption(Table, Flag);
  if (!Given)
    return unknownOption(Table, Flag);
  if (HasValue && Given->Argument == Option::Takes::Nothing)
    return badInput("{} takes no value; remove '={}'", Given->Flag, Value);
  if (!HasValue &&
      (Given->Argument == Option::Takes::Value || startsWithAssignmentFor(*Given, Rest))) {
    if (Rest.empty())
      return badInput("{} needs a value; write {} {}", Given->Flag, Given->Flag, Given->ValueName);
    Value = Rest.front();
    Rest = Rest.drop_front();
  }
  VYRE_CHECK(withContext(Given->Flag, Given->Apply(Value)));
  if (Table.OnApplied)
    Table.OnApplied(Given->Flag, Value);
  return HasValue ? nullptr : Given;
}

/// Refuses a word that names no file, and was plainly meant as part of an option.
static Error checkMeantAsFile(StringRef Word, const Option *Before, const OptionTable &Table) {
  const bool LacksSign = Before && Before->Argument == Option::Takes::OptionalValue &&
                         (llvm::all_of(Word, llvm::isDigit) || Word == Before->ValueName);
  const bool LacksFlag = Word.contains('=') && findOption(Table, "--in");
  if ((!LacksSign && !LacksFlag) || llvm::sys::fs::exists(Word))
    return Error::success();
  return badInput("'{}' is neither an option nor a file; did you mean '{}{}'?", Word,
                  LacksSign ? Before->Flag + "=" : "--in ", Word);
}

Error applyOptions(ArrayRef<StringRef> Words, const OptionTable &Table, std::string &Input) {
  std::optional<StringRef> Named;
  const Option *Before = nullptr;
  bool OnlyFilesFollow = false;
  while (!Words.empty()) {
    const StringRef Word = Words.front();
    Words = Words.drop_front();
    if (OnlyFilesFollow || Word == "-" || !Word.starts_with("-")) {
      VYRE_CHECK(checkMeantAsFile(Word, std::exchange(Before, nullptr), Table));
      if (const std::optional<StringRef> Earlier = std::exchange(Named, Word))
        return badInput("both '{}' and '{}' are given as the input; name one file", *Earlier, Word);
      Input = Word;
    } else if (Word == "--") {
      OnlyFilesFollow = true;
    } else {
      VYRE_TRY(Before, applyOption(Word, Words, Table));
    }
  }
  return Error::success();
}

static void printVersion(raw_ostream &OS, const ToolDescription &Tool, ArrayRef<Option>) {
  OS << Tool.Name << " " VYRE_VERSION "\n";
}

Expected<bool> parseCommandLine(ArrayRef<const char *> Arguments, const ToolDescription &Tool,
                                const OptionTable &Table, std::string &Input) {
  decltype(&printHelp) Answer = nullptr;
  OptionTable All = Table;
  All.group("General");
  All.flag("--help", "Print this help", [&] { Answer = printHelp; });
  All.flag("-h", "The same", [&] { Answer = printHelp; });
  All.choice("--help-as", {"man", "bash"}, "Print it as a manual page, or as completion for bash",
             [&](size_t Index) { Answer = Index == 0 ? printManualPage : printBashCompletion; });
  All.flag("--version", "Print the version", [&] { Answer = printVersion; });

  VYRE_CHECK(applyOptions(SmallVector<StringRef>(Arguments.drop_front()), All, Input));
  if (!Answer)
    return true;
  VYRE_CHECK(printTo("-", [&](raw_ostream &OS) { Answer(OS, Tool, All.options()); }));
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
