#include "ExpectedDiagnostics.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

#include <optional>
#include <vector>

namespace vyre {
namespace {

struct Expectation {
  Location Loc;
  std::string Level;
  int64_t Line;
  StringRef Text;
  bool IsPattern;
  bool IsMet = false;

  bool matches(StringRef Message) const {
    if (!IsPattern)
      return Message.contains(Text);
    std::string Pattern;
    for (StringRef Rest = Text; !Rest.empty();) {
      const auto [Literal, Inner] = Rest.split("{{");
      Pattern += llvm::Regex::escape(Literal);
      if (!Inner.empty())
        Pattern += compose("({})", Inner.split("}}").first);
      Rest = Inner.split("}}").second;
    }
    return llvm::Regex(Pattern).match(Message);
  }
};

constexpr StringRef Marker = "expected-";

/// How many lines away `@above` or `@below` points: past any other expectations.
int64_t distanceToCode(ArrayRef<StringRef> Lines, size_t From, int64_t Direction) {
  int64_t Distance = Direction;
  while (From + Distance < Lines.size() && Lines[From + Distance].ltrim().starts_with("//") &&
         Lines[From + Distance].contains(Marker))
    Distance += Direction;
  return Distance;
}

std::vector<Expectation> findExpectations(StringRef Text, Diagnostics &Diags) {
  const llvm::Regex Start("expected-(error|warning|remark|note)([^a-z]|$)");
  const llvm::Regex Form(
      R"(expected-([a-z]+)(-re)? *(@([-+][0-9]{1,9}|above|below))? *\{\{(.*)\}\})");
  SmallVector<StringRef> Lines;
  Text.split(Lines, '\n');
  const int64_t FirstLine = Diags.sources().resolve(Location::inText(Text.begin())).Line;

  std::vector<Expectation> Found;
  for (auto [Index, Line] : llvm::enumerate(Lines)) {
    SmallVector<StringRef, 6> Parts;
    if (!Line.contains(Marker) || !Start.match(Line, &Parts))
      continue;
    const Location Loc = Location::inText(Parts[0].begin());
    if (!Form.match(Line, &Parts)) {
      Diags.error(Loc, "this expectation is malformed")
          .fix("write it as 'expected-KIND @+1 {{text}}'");
      continue;
    }
    int64_t Distance = 0;
    if (!Parts[4].empty() && Parts[4].ltrim('+').getAsInteger(10, Distance))
      Distance = distanceToCode(Lines, Index, Parts[4] == "above" ? -1 : 1);
    Found.push_back({Loc, Parts[1].str(), FirstLine + static_cast<int64_t>(Index) + Distance,
                     Parts[5], !Parts[2].empty()});
  }
  return Found;
}

void match(const Diagnostic &Reported, std::vector<Expectation> &Expectations, Diagnostics &Diags) {
  const int64_t Line = Diags.sources().resolve(Reported.Loc).Line;
  const auto Met = llvm::find_if(Expectations, [&](const Expectation &Each) {
    return !Each.IsMet && Each.Line == Line && Each.Level == toString(Reported.Level) &&
           Each.matches(Reported.Message);
  });
  if (Met == Expectations.end())
    Diags.error(Reported.Loc, "unexpected {}: {}", Reported.Level, Reported.Message);
  else
    Met->IsMet = true;
  for (const Diagnostic &Note : Reported.Notes)
    match(Note, Expectations, Diags);
}

} // namespace

void checkExpectedDiagnostics(StringRef Text, bool WithRemarks, Diagnostics &Diags) {
  const std::vector<Diagnostic> Reported = Diags.take();
  std::vector<Expectation> Expectations = findExpectations(Text, Diags);
  for (const Diagnostic &Each : Reported)
    if (WithRemarks || Each.Level != Severity::Remark)
      match(Each, Expectations, Diags);
  for (const Expectation &Each : Expectations)
    if (!Each.IsMet)
      Diags.error(Each.Loc, "expected {} \"{}\" was not produced", Each.Level, Each.Text);
}

} // namespace vyre
