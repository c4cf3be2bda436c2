// Changes to text that leave its syntax whole. libFuzzer's own seldom get past a parser.

#include "Targets.h"

#include "llvm/ADT/StringExtras.h"

#include <array>
#include <random>
#include <vector>

namespace vyre::fuzz {

constexpr auto EdgeNumbers = std::to_array<StringRef>(
    {"0", "1", "2", "3", "17", "256", "65536", "2147483648", "4294967295", "18446744073709551615"});

/// Those that start with a digit, or else those that do not.
static std::vector<StringRef> wordsOf(StringRef Text, bool AreNumbers) {
  const auto IsInWord = [](char Byte) { return llvm::isAlnum(Byte) || Byte == '_'; };
  std::vector<StringRef> Words;
  while (!(Text = Text.drop_until(IsInWord)).empty()) {
    const StringRef Word = Text.take_while(IsInWord);
    if (llvm::isDigit(Word.front()) == AreNumbers)
      Words.push_back(Word);
    Text = Text.drop_front(Word.size());
  }
  return Words;
}

static std::vector<StringRef> groupsOf(StringRef Text, StringRef Brackets) {
  std::vector<StringRef> Groups;
  SmallVector<size_t> Open;
  for (size_t At = 0; At < Text.size(); ++At)
    if (Text[At] == Brackets.front())
      Open.push_back(At);
    else if (Text[At] == Brackets.back() && !Open.empty())
      Groups.push_back(Text.slice(Open.pop_back_val(), At + 1));
  return Groups;
}

static std::vector<StringRef> statementsOf(StringRef Text) {
  std::vector<StringRef> Lines;
  for (const StringRef Line : llvm::split(Text, '\n'))
    if (Line.ends_with(";"))
      Lines.push_back(Line);
  return Lines;
}

std::optional<std::string> swapParts(StringRef Text, unsigned Seed) {
  std::mt19937 Random(Seed);
  const auto Pick = [&](const auto &Choices) { return Choices[Random() % Choices.size()]; };
  enum class Part : uint8_t { Name, Number, Group, Statement };
  const Part Kind =
      Pick(std::array{Part::Name, Part::Name, Part::Number, Part::Group, Part::Statement});
  const std::vector<StringRef> Parts =
      Kind == Part::Statement ? statementsOf(Text)
      : Kind == Part::Group   ? groupsOf(Text, Pick(std::array<StringRef, 3>{"()", "[]", "{}"}))
                              : wordsOf(Text, Kind == Part::Number);
  if (Parts.empty())
    return std::nullopt;
  const StringRef Old = Pick(Parts);
  std::string New = (Kind == Part::Number ? Pick(EdgeNumbers) : Pick(Parts)).str();
  if (Kind == Part::Statement)
    New = Pick(std::array{New, compose("{}\n{}", New, Old), std::string()});
  return Text.str().replace(Old.begin() - Text.begin(), Old.size(), New);
}

} // namespace vyre::fuzz
