// A tool's options as one table, from which come its parser, help, manual page and completion.

#ifndef VYRE_TOOLS_COMMANDLINE_H
#define VYRE_TOOLS_COMMANDLINE_H

#include "vyre/Support/Error.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace vyre {

struct Option {
  enum class Takes : uint8_t { Nothing, Value, OptionalValue };
  using Handler = std::function<Error(StringRef Value)>;

  /// As a user writes it: "--emit", "-o".
  std::string Flag;
  Takes Argument;
  std::string ValueName;
  std::string Help;
  std::string Group;
  /// Gets the empty string where no value is given.
  Handler Apply;
  /// What the shell may offer, beyond the words in `ValueName`.
  std::vector<std::string> Suggestions = {};
};

class OptionTable {
public:
  /// The heading in the help for the options that follow.
  void group(StringRef Heading) { Group = Heading; }

  void flag(StringRef Flag, StringRef Help, std::function<void()> Apply);
  void flag(StringRef Flag, StringRef Help, bool &Target);
  void value(StringRef Flag, StringRef ValueName, StringRef Help, Option::Handler Apply);
  void value(StringRef Flag, StringRef ValueName, StringRef Help,
             std::optional<std::string> &Target);
  void optionalValue(StringRef Flag, StringRef ValueName, StringRef Help, Option::Handler Apply);
  /// `Apply` gets the index of the choice.
  void choice(StringRef Flag, ArrayRef<StringRef> Choices, StringRef Help,
              std::function<void(size_t)> Apply);

  /// Gives the last option a value for the shell to offer.
  void offer(std::string Value) { Options.back().Suggestions.push_back(std::move(Value)); }

  ArrayRef<Option> options() const { return Options; }

  /// Hears of every option that is applied.
  std::function<void(StringRef Flag, StringRef Value)> OnApplied;

private:
  std::string Group;
  std::vector<Option> Options;
};

struct ToolDescription {
  StringRef Name;
  StringRef Overview;
  StringRef Examples;
  /// A few words, for the title of a manual page.
  StringRef Summary = {};
};

/// Applies the options in the order given, and sets `Input` if a file is named.
Error applyOptions(ArrayRef<StringRef> Words, const OptionTable &Table, std::string &Input);

/// Likewise for a whole command line. Returns false if it asked for help or the version, and
/// nothing is left to do.
Expected<bool> parseCommandLine(ArrayRef<const char *> Arguments, const ToolDescription &Tool,
                                const OptionTable &Table, std::string &Input);

/// Readers for the values of options. Numbers are decimal.
Expected<uint32_t> parseCount(StringRef Text);
Expected<double> parseNonNegative(StringRef Text);
/// Splits NAME=VALUE at its first `=`.
Expected<std::pair<StringRef, StringRef>> parseAssignment(StringRef Text, StringRef Form);

} // namespace vyre

#endif // VYRE_TOOLS_COMMANDLINE_H
