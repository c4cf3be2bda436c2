#include "vyre/Support/Diagnostics.h"

#include "vyre/Support/Printable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Unicode.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

namespace vyre {

StringRef toString(Severity Level) {
  switch (Level) {
  case Severity::Error:
    return "error";
  case Severity::Warning:
    return "warning";
  case Severity::Remark:
    return "remark";
  case Severity::Note:
    return "note";
  }
  llvm_unreachable("unknown severity");
}

Diagnostic &Diagnostics::report(Severity Level, Location Loc, std::string Message) {
  ErrorCount += Level == Severity::Error ? 1 : 0;
  Diagnostic &Added = Reported.emplace_back(Diagnostic{Level, Loc, std::move(Message), {}});
  // Of a long chain, the first links and the last one tell enough.
  constexpr size_t MostLinks = 3;
  if (Level == Severity::Error)
    for (const Instantiation *Link = Within; Link; Link = Link->Outer)
      if (Added.Notes.size() < MostLinks || !Link->Outer)
        Added.note(Link->Loc, "in '{}', which is asked for here", Link->Name);
  return Added;
}

std::vector<Diagnostic> Diagnostics::take() {
  // A pass that copies code says the same of each copy.
  std::set<std::pair<const char *, std::string>> Said;
  std::vector<Diagnostic> Taken;
  for (Diagnostic &Next : Reported)
    if (Next.Level == Severity::Error || !Next.Notes.empty() || !Next.Loc.character() ||
        Said.emplace(Next.Loc.character(), Next.Message).second)
      Taken.push_back(std::move(Next));
  Reported.clear();
  ErrorCount = 0;
  // Remarks tell a story in the order of the passes, so they stay as they came, after the rest.
  std::ranges::stable_sort(Taken, [](const Diagnostic &Left, const Diagnostic &Right) {
    if (Left.Level == Severity::Remark || Right.Level == Severity::Remark)
      return Left.Level != Severity::Remark;
    return std::less<>()(Left.Loc.character(), Right.Loc.character());
  });
  return Taken;
}

static llvm::HighlightColor colorOf(Severity Level) {
  switch (Level) {
  case Severity::Error:
    return llvm::HighlightColor::Error;
  case Severity::Warning:
    return llvm::HighlightColor::Warning;
  case Severity::Remark:
    return llvm::HighlightColor::Remark;
  case Severity::Note:
    return llvm::HighlightColor::Note;
  }
  llvm_unreachable("unknown severity");
}

/// Blanks that take as many columns as a text does.
static std::string blanksUnder(StringRef Text) {
  std::string Blanks;
  llvm::ListSeparator Tab("\t");
  for (const StringRef Part : llvm::split(Text, '\t')) {
    const int Columns = llvm::sys::unicode::columnWidthUTF8(Part);
    (Blanks += Tab).append(Columns < 0 ? Part.size() : Columns, ' ');
  }
  return Blanks;
}

/// Shows at most a screen's width around the caret.
static void printCaretLine(raw_ostream &OS, const Place &Where) {
  constexpr size_t Margin = 100;
  const StringRef Line = Where.LineText;
  const auto StartOfCharacter = [&](size_t Offset) {
    for (unsigned Steps = 0; Steps < 3 && Offset > 0 && Offset < Line.size(); ++Steps)
      Offset -= (Line[Offset] & 0xC0) == 0x80 ? 1 : 0;
    return Offset;
  };
  const size_t Caret = Where.Column - 1;
  const size_t First = StartOfCharacter(Caret > Margin ? Caret - Margin : 0);
  const std::string Before = printable(Line.slice(First, Caret), "\t");
  OS << Before << printable(Line.slice(Caret, StartOfCharacter(Caret + Margin)), "\t");
  OS << '\n' << blanksUnder(Before);
  llvm::WithColor(OS, raw_ostream::GREEN, true) << '^';
  OS << '\n';
}

void print(raw_ostream &OS, const Diagnostic &Reported, const Sources &Files) {
  const Place Where = Files.resolve(Reported.Loc);
  if (!Where.File.empty())
    llvm::WithColor(OS, raw_ostream::SAVEDCOLOR, true) << printable(toString(Where)) << ": ";
  llvm::WithColor(OS, colorOf(Reported.Level)) << toString(Reported.Level) << ": ";
  OS << printableMessage(Reported.Message) << '\n';
  if (Where.LineText.data())
    printCaretLine(OS, Where);
  for (const Diagnostic &Note : Reported.Notes)
    print(OS, Note, Files);
}

} // namespace vyre
