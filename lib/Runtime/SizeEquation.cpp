// An extent that is built from +, *, minus a known and division by a known never falls as the size
// grows, so bisection finds the size. Most of the sizes that it tries put the extent outside of its
// type, where evaluateOnHost() has no answer, so those four operators are computed here.

#include "SizeEquation.h"

#include "vyre/IR/Evaluate.h"

#include <algorithm>
#include <optional>

namespace vyre {

namespace {

/// The value of an expression at one value of the size.
struct Sample {
  Int128 Number;
  bool DependsOnSize;
};

/// The product of some extents, as a function of the size.
class Curve {
public:
  Curve(ArrayRef<const Expr *> Extents, const Variable *Unknown, const HostValues &Known)
      : Extents(Extents), Unknown(Unknown), Known(Known) {}

  /// Negative where an extent is. Nothing, at every size, unless the curve never falls.
  std::optional<Int128> at(uint32_t Size) const;

private:
  std::optional<Sample> sample(const Expr *E, uint32_t Size) const;
  std::optional<Sample> sampleKnown(const Expr *E) const;

  ArrayRef<const Expr *> Extents;
  const Variable *Unknown;
  const HostValues &Known;
};

} // namespace

/// Keeps the order of numbers, and leaves room to multiply two of them.
static Int128 saturate(Int128 Number) { return std::clamp<Int128>(Number, INT64_MIN, INT64_MAX); }

static bool neverFalls(Op Id, Sample Left, Sample Right) {
  const auto IsNegativeConstant = [](Sample S) { return !S.DependsOnSize && S.Number < 0; };
  switch (Id) {
  case Op::Add:
    return true;
  case Op::Sub:
    return !Right.DependsOnSize;
  case Op::Mul:
    return !IsNegativeConstant(Left) && !IsNegativeConstant(Right);
  case Op::Div:
    return !Right.DependsOnSize && Right.Number > 0;
  default:
    return false;
  }
}

static std::optional<Sample> combine(Op Id, Sample Left, Sample Right) {
  if (!neverFalls(Id, Left, Right))
    return std::nullopt;
  // As in n * (n - 1): a size that makes a growing factor negative is not the one that was meant.
  if (Id == Op::Mul && Left.DependsOnSize && Right.DependsOnSize &&
      std::min(Left.Number, Right.Number) < 0)
    return Sample{0, true};
  const std::optional<Int128> Result = evaluateExactly(Id, {Left.Number, Right.Number});
  if (!Result)
    return std::nullopt;
  return Sample{saturate(*Result), Left.DependsOnSize || Right.DependsOnSize};
}

std::optional<Sample> Curve::sampleKnown(const Expr *E) const {
  const std::optional<Value> Result = llvm::expectedToOptional(Known.evaluate(E));
  if (!Result)
    return std::nullopt;
  return Sample{saturate(Result->asInteger()), false};
}

std::optional<Sample> Curve::sample(const Expr *E, uint32_t Size) const {
  if (asVariable(E) == Unknown)
    return Sample{Size, true};
  if (Known.unknownsOf(E).empty())
    return sampleKnown(E);
  if (isa<CastExpr>(E) && E->operand(0)->type().isInteger())
    return sample(E->operand(0), Size);
  const auto *Operation = dyn_cast<OpExpr>(E);
  if (!Operation || Operation->info().Form != Signature::Same || E->operands().size() != 2)
    return std::nullopt;
  const std::optional<Sample> Left = sample(E->operand(0), Size);
  const std::optional<Sample> Right = sample(E->operand(1), Size);
  return Left && Right ? combine(Operation->op(), *Left, *Right) : std::nullopt;
}

std::optional<Int128> Curve::at(uint32_t Size) const {
  Int128 Product = 1;
  bool IsNegative = false;
  for (const Expr *Extent : Extents) {
    const std::optional<Sample> Factor = sample(Extent, Size);
    if (!Factor)
      return std::nullopt;
    IsNegative |= Factor->Number < 0;
    Product = saturate(Product * Factor->Number);
  }
  return IsNegative ? -1 : Product;
}

SizeSolution solve(const SizeEquation &Equation, const Variable *Unknown, const HostValues &Known) {
  const Curve Product(Equation.Extents, Unknown, Known);
  if (!Product.at(0))
    return {SizeSolution::Kind::Open};

  const Int128 Wanted = Equation.Product;
  uint32_t Low = 0;
  for (uint32_t High = UINT32_MAX; Low < High;) {
    const uint32_t Middle = Low + (High - Low) / 2;
    if (Product.at(Middle) < Wanted)
      Low = Middle + 1;
    else
      High = Middle;
  }
  if (Product.at(Low) != Wanted)
    return {SizeSolution::Kind::Impossible};
  if (Low < UINT32_MAX && Product.at(Low + 1) == Wanted)
    return {SizeSolution::Kind::Open};
  return {SizeSolution::Kind::Unique, Low};
}

} // namespace vyre
