#include "Taint.h"

#include "vyre/IR/Evaluate.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <bit>

namespace vyre::interp {

static Value valueOf(Operand Values, uint32_t Member) {
  return Value::fromBits(Values.Scalar, Values.Column[Member]);
}

static bool holdsNan(Operand Values, Members Active) {
  if (!Values.Scalar.isFloat())
    return false;
  const Cell Magnitude = llvm::maskTrailingOnes<Cell>(Values.Scalar.bits() - 1);
  const Cell Infinity = Magnitude & ~llvm::maskTrailingOnes<Cell>(fractionBits(Values.Scalar));
  return llvm::any_of(
      Active, [&](uint32_t Member) { return (Values.Column[Member] & Magnitude) > Infinity; });
}

static bool isNan(Value Number) {
  const Cell Bits = Number.bits();
  return holdsNan({Number.type(), &Bits}, {0U});
}

static bool isNarrowInteger(Type Scalar) { return Scalar.isInteger() && Scalar.bits() < 32; }

Taint::Mark Taint::markOf(const Cell *Column, uint32_t Member) const {
  return std::bit_cast<Mark>(Stack.marksOf(Column)[Member]);
}

/// Nothing for an operator that cannot wrap or pass a wrap on.
std::optional<int64_t> Taint::exactResult(const OpExpr *E, ArrayRef<Operand> Operands,
                                          uint32_t Member) const {
  const auto Exact = [&](size_t Index) {
    const Mark Given = markOf(Operands[Index].Column, Member);
    return Given.IsLatent ? Given.Exact
                          : static_cast<int64_t>(valueOf(Operands[Index], Member).asInteger());
  };
  if (E->op() == Op::Add)
    return Exact(0) + Exact(1);
  if (E->op() == Op::Sub)
    return Exact(0) - Exact(1);
  if (E->op() == Op::Mul)
    return Exact(0) * Exact(1);
  if (E->op() == Op::Or)
    return Exact(0) | Exact(1);
  if (E->op() == Op::Shl)
    return Exact(0) * (int64_t{1} << std::min<Cell>(Operands[1].Column[Member], 31));
  return std::nullopt;
}

static int32_t saturate(int64_t Exact) {
  return static_cast<int32_t>(std::clamp<int64_t>(Exact, -INT32_MAX, INT32_MAX));
}

/// Whether the bits that a wrap has lost would have changed the result.
static bool needsHighBits(const Expr *E, ArrayRef<Operand> Operands, uint32_t Member,
                          const Slip &Wrap) {
  if (isa<CastExpr>(E))
    return E->type().isFloat() ||
           (E->type().isInteger() && E->type().bits() > Operands[0].Scalar.bits());
  // `(x << 4) >> 4` drops them on purpose.
  return asOp(E, Op::Div) || (asOp(E, Op::Shr) && Wrap.Id != Op::Shl) ||
         (asOp(E, Op::Rem) && !llvm::isPowerOf2_64(Operands[1].Column[Member]));
}

Taint::Mark Taint::continueWrap(const Expr *E, ArrayRef<Operand> Operands, Value Result,
                                uint32_t Member, Mark Wrapped) {
  if (Slip &Wrap = Origins[Wrapped.Origin - 1].What; needsHighBits(E, Operands, Member, Wrap)) {
    Wrap.Consumer = E;
    return {.Origin = Wrapped.Origin};
  }
  const auto *Operation = dyn_cast<OpExpr>(E);
  const std::optional<int64_t> Exact = Operation && isNarrowInteger(Result.type())
                                           ? exactResult(Operation, Operands, Member)
                                           : std::nullopt;
  // A mask shows that the wrap was meant, and `a - b + c` may come back into range.
  if (!Exact || *Exact == Result.asInteger())
    return {};
  if (std::abs(Wrapped.Exact) < INT32_MAX)
    Wrapped.Exact = saturate(*Exact);
  return Wrapped;
}

Taint::Mark Taint::inherit(const Expr *E, ArrayRef<Operand> Operands, Value Result,
                           uint32_t Member) {
  if (asOp(E, Op::IsNan) || asOp(E, Op::IsFinite))
    return {};
  if (asOp(E, Op::Select)) {
    const Mark Condition = markOf(Operands[0].Column, Member);
    const Operand Chosen = Operands[Operands[0].Column[Member] != 0 ? 1 : 2];
    return Condition.Origin != 0 ? Condition : markOf(Chosen.Column, Member);
  }
  Mark Latent;
  for (const Operand Each : llvm::reverse(Operands))
    if (const Mark Given = markOf(Each.Column, Member); Given.IsLatent)
      Latent = Given;
    else if (Given.Origin != 0)
      return Given;
  return continueWrap(E, Operands, Result, Member, Latent);
}

Taint::Mark Taint::start(const Expr *E, ArrayRef<Operand> Operands, Value Result, uint32_t Member,
                         uint64_t First) {
  const auto *Operation = cast<OpExpr>(E);
  Mark Made;
  if (Result.type().isFloat()) {
    const auto BringsNan = [&](Operand Each) { return holdsNan(Each, Member); };
    if (!isNan(Result) || llvm::any_of(Operands, BringsNan))
      return {};
  } else {
    const std::optional<int64_t> Exact = exactResult(Operation, Operands, Member);
    if (!Exact || *Exact == Result.asInteger())
      return {};
    Made = {.IsLatent = 1, .Exact = saturate(*Exact)};
  }
  Slip What = {Operation->op(), {}, Result, {E, First + Member, 0, 0}};
  for (const Operand Each : Operands)
    What.Operands.push_back(valueOf(Each, Member));
  const auto [Entry, IsNew] = OriginAt.try_emplace({E, Member}, Origins.size() + 1);
  if (IsNew)
    Origins.emplace_back();
  Made.Origin = Entry->second;
  What.Consumer = Origins[Made.Origin - 1].What.Consumer;
  Origins[Made.Origin - 1] = {std::move(What)};
  Stack.startMarking();
  return Made;
}

void Taint::propagate(const Expr *E, ArrayRef<Operand> Operands, const Cell *Result, uint64_t First,
                      Members Active) {
  const Operand Made = {E->type().scalar(), Result};
  const auto *Operation = dyn_cast<OpExpr>(E);
  // The result of a subgroup operator may come from any member's operand.
  const bool MayStart = Operation && (isNarrowInteger(Made.Scalar) || holdsNan(Made, Active)) &&
                        !(Operation->info().isConvergent() && holdsNan(Operands[0], Active));
  if (!MayStart && !Stack.isMarking())
    return;
  for (const uint32_t Member : Active) {
    const auto IsMarked = [&](Operand Each) { return Stack.marksOf(Each.Column)[Member] != 0; };
    Mark Next;
    if (llvm::any_of(Operands, IsMarked))
      Next = inherit(E, Operands, valueOf(Made, Member), Member);
    else if (MayStart)
      Next = start(E, Operands, valueOf(Made, Member), Member, First);
    Stack.marksOf(Result)[Member] = std::bit_cast<Cell>(Next);
  }
}

void Taint::use(const Register &Values, unsigned Lanes, Members Active) {
  for (unsigned Lane = 0; Stack.isMarking() && Lane < Lanes; ++Lane)
    for (const uint32_t Member : Active)
      if (const Mark Used = markOf(Values[Lane], Member); Used.Origin != 0 && !Used.IsLatent)
        if (Origin &From = Origins[Used.Origin - 1]; !std::exchange(From.IsReported, true))
          Report.slip(From.What);
}

void Taint::checkStep(Op Id, Value Left, Value Right, const Event &When) {
  if (!Left.type().isFloat() || isNan(Left) || isNan(Right))
    return;
  if (const Value Result = evaluate(Id, {Left, Right}); isNan(Result))
    Report.slip({Id, {Left, Right}, Result, When});
}

} // namespace vyre::interp
