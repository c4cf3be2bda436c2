#include "vyre/IR/Attributes.h"

#include "vyre/Support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"

namespace vyre {

template <>
ArrayRef<StringRef> spellings<Locality>() {
  static constexpr auto Names = std::to_array<StringRef>({"streaming", "temporal", "random"});
  return Names;
}

template <>
ArrayRef<StringRef> spellings<Linearity>() {
  static constexpr auto Names = std::to_array<StringRef>({"linear", "affine", "relevant"});
  return Names;
}

template <>
ArrayRef<StringRef> spellings<LengthTest::Kind>() {
  static constexpr auto Names =
      std::to_array<StringRef>({"at_least", "at_most", "exactly", "multiple_of", "mod_equals",
                                "affine_range", "and", "or", "not"});
  return Names;
}

bool allows(Linearity Use, uint64_t Mentions) {
  const bool MayBeUnused = Use == Linearity::Affine || Use == Linearity::Unrestricted;
  return Mentions == 1 || (Mentions == 0 ? MayBeUnused : Use >= Linearity::Relevant);
}

StringRef allowedMentions(Linearity Use) {
  return Use == Linearity::Linear   ? "exactly once"
         : Use == Linearity::Affine ? "at most once"
                                    : "at least once";
}

/// Gives `Step` each test with the results of its operands, from the leaves up.
template <typename T>
static T fold(LengthRule Rule, function_ref<T(const LengthTest &, ArrayRef<T>)> Step) {
  SmallVector<T> Results;
  for (const LengthTest &Test : llvm::reverse(Rule)) {
    SmallVector<T, 2> Operands;
    while (Operands.size() < Test.operandCount())
      Operands.push_back(Results.pop_back_val());
    Results.push_back(Step(Test, Operands));
  }
  return Results.back();
}

bool holds(LengthRule Rule, uint32_t Length) {
  return Rule.empty() || fold<bool>(Rule, [&](const LengthTest &Test, ArrayRef<bool> Operands) {
           const auto [First, Second, Least, Most] = Test.Numbers;
           switch (Test.What) {
           case LengthTest::AtLeast:
             return Length >= First;
           case LengthTest::AtMost:
             return Length <= First;
           case LengthTest::Exactly:
             return Length == First;
           case LengthTest::MultipleOf:
           case LengthTest::ModEquals:
             return First != 0 && Length % First == Second;
           case LengthTest::AffineRange: {
             const Int128 Scaled = Int128{Length} * First + Second;
             return Least <= Scaled && Scaled <= Most;
           }
           case LengthTest::And:
             return Operands[0] && Operands[1];
           case LengthTest::Or:
             return Operands[0] || Operands[1];
           case LengthTest::Not:
             return !Operands[0];
           }
           llvm_unreachable("unknown test");
         });
}

std::string toString(LengthRule Rule) {
  return fold<std::string>(Rule, [](const LengthTest &Test, ArrayRef<std::string> Operands) {
    SmallVector<std::string> Arguments(Operands);
    for (const int64_t Number : ArrayRef(Test.Numbers).take_front(Test.numberCount()))
      Arguments.push_back(toString(Number));
    return compose("{}({})", spelling(Test.What), llvm::join(Arguments, ", "));
  });
}

std::optional<std::string> refuteLength(const BufferAttributes &Claimed, uint32_t Length,
                                        Type Element) {
  if (!holds(Claimed.Length, Length))
    return compose("has {}, which breaks '@length({})'", countOf(Length, "element"),
                   toString(Claimed.Length));
  const uint64_t Bytes = Element.isValue() ? uint64_t{Length} * Element.bytes() : UINT64_MAX;
  if (Claimed.Range && !Claimed.Range->fits(Bytes))
    return compose("has {}, so '@range({}, {})' does not fit it", countOf(Bytes, "byte"),
                   Claimed.Range->Begin, Claimed.Range->End);
  return std::nullopt;
}

std::string toString(const BufferAttributes &Attributes) {
  std::string Text;
  if (Attributes.CoalesceAxis)
    Text += compose("@coalesce({}) ", unsigned{*Attributes.CoalesceAxis});
  if (Attributes.Alignment != 0)
    Text += compose("@align({}) ", Attributes.Alignment);
  if (Attributes.Reuse != Locality::Temporal)
    Text += compose("@{} ", spelling(Attributes.Reuse));
  if (Attributes.Use != Linearity::Unrestricted)
    Text += compose("@{} ", spelling(Attributes.Use));
  if (!Attributes.Length.empty())
    Text += compose("@length({}) ", toString(Attributes.Length));
  if (Attributes.Range)
    Text += compose("@range({}, {}) ", Attributes.Range->Begin, Attributes.Range->End);
  return Text;
}

} // namespace vyre
