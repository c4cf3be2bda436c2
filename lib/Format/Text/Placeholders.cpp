// A `reduce` whose operator is exact in any order gives a plain loop:
//   var total = 0; for j in a..b { total = total + TERM; }
// A sum or a product of floats gives the steps of its tree:
//   local partials: f32[32];
//   for j in a..b { @tree_push(partials, j - a, TERM, sum); }
//   @tree_finish(partials, count, sum);
//   let total = partials[0];

#include "Placeholders.h"

#include "vyre/IR/Evaluate.h"
#include "vyre/IR/Rewriter.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace vyre::text {

static bool needsTree(Op Combine, Type T) {
  return T.isFloat() && (Combine == Op::Add || Combine == Op::Mul);
}

static Value exactIdentity(Op Combine, Type Scalar) {
  if (Scalar.isFloat())
    return Value::fromDouble(Scalar, Combine == Op::Min ? HUGE_VAL : -HUGE_VAL);
  switch (Combine) {
  case Op::Mul:
    return Value::fromInteger(Scalar, 1);
  case Op::Min:
    return Value::fromInteger(Scalar, Scalar.maximum());
  case Op::Max:
    return Value::fromInteger(Scalar, Scalar.minimum());
  case Op::And:
    return Value::fromBits(Scalar, UINT64_MAX);
  default:
    return Value::fromBits(Scalar, 0);
  }
}

class Placeholders::Expander : public Rewriter {
public:
  Expander(const Placeholders &All, Builder &B) : Rewriter(B), All(All) {}

  const Expr *rewriteExpr(const Expr *E) override {
    if (!E->has(Effect::NeedsLowering))
      return E;
    if (!All.holds(E))
      return rewriteOperands(E);

    const Variable *Total = asVariable(E->operand(0));
    if (const auto Prelude = All.Preludes.find(Total); Prelude != All.Preludes.end()) {
      B.append(rewrite(Prelude->second));
      return rewriteExpr(E->operands().back());
    }
    const Pending &Parsed = All.Reductions.at(Total);
    const ExprList Bounds = rewriteInOrder(E->operands().slice(1, 3));
    const CountedRange Range = {Parsed.Counter, Bounds[0], Bounds[1], Bounds[2]};
    B.at(E->loc());
    if (needsTree(Parsed.Combine, Total->Ty))
      appendTree(Total, Parsed.Combine, Range, E->operands().back());
    else
      appendAccumulation(Total, Parsed.Combine, Range, E->operands().back());
    return B.ref(Total);
  }

private:
  void appendLoop(const CountedRange &Range, const Expr *Element,
                  function_ref<void(const Expr *)> Take) {
    const Location Loc = B.loc();
    const Block Body = B.block([&] {
      const Expr *Computed = rewriteExpr(Element);
      B.at(Loc);
      Take(Computed);
    });
    B.forLoop(Range.Counter, Range.Begin, Range.End, Range.Step, Body);
  }

  void appendAccumulation(const Variable *Total, Op Combine, const CountedRange &Range,
                          const Expr *Element) {
    const Expr *Identity = B.literal(exactIdentity(Combine, Total->Ty.scalar()));
    B.define(Total, Total->Ty.isVector() ? B.vector(Total->Ty, Identity) : Identity);
    appendLoop(Range, Element, [&](const Expr *Computed) {
      B.assign(Total, B.op(Combine, B.ref(Total), Computed));
    });
  }

  void appendTree(const Variable *Total, Op Combine, CountedRange Range, const Expr *Element) {
    Range.Begin = B.once("begin", Range.Begin);
    Range.End = B.once("end", Range.End);
    Range.Step = B.once("stride", Range.Step);
    const Expr *Count = B.once("count", iterationCount(Range));
    const Reduction How = Combine == Op::Add ? Reduction::Sum : Reduction::Product;

    const Expr *Levels = B.u32(TreeLevels);
    const Buffer *Partials =
        B.declare(Buffer("partials", Total->Ty, BufferKind::Local, Levels, B.loc()));
    B.allocate(Partials);
    appendLoop(Range, Element, [&](const Expr *Computed) {
      const Expr *Position = inSteps(distanceTo(B.ref(Range.Counter), Range), Range);
      B.intrinsic(Intrinsic::TreePush, {B.ref(Partials), Position, Computed}, "", How);
    });
    B.intrinsic(Intrinsic::TreeFinish, {B.ref(Partials), Count}, "", How);
    B.define(Total, B.load({Partials}, B.u32(0)));
  }

  const Expr *folded(const Expr *E) {
    const std::optional<Value> Constant = foldToLiteral(E);
    return Constant ? B.literal(*Constant) : E;
  }
  const Expr *apply(Op Id, ArrayRef<const Expr *> Operands) { return folded(B.op(Id, Operands)); }
  const Expr *asWord(const Expr *E) {
    return E->type() == Type::U32 ? E : folded(B.cast(Type::U32, E));
  }

  /// A distance between two values of a counter fits u32, so it comes out right despite wrapping.
  const Expr *distanceTo(const Expr *Place, const CountedRange &Range) {
    return asInteger(Range.Begin) == 0 ? asWord(Place)
                                       : apply(Op::Sub, {asWord(Place), asWord(Range.Begin)});
  }

  const Expr *inSteps(const Expr *Distance, const CountedRange &Range) {
    return asInteger(Range.Step) == 1 ? Distance : apply(Op::Div, {Distance, asWord(Range.Step)});
  }

  const Expr *iterationCount(const CountedRange &Range) {
    const Type Counted = Range.Counter->Ty;
    if (asInteger(Range.Step) == 1) {
      const bool IsOrdered = asInteger(Range.Begin) == Counted.minimum();
      return distanceTo(IsOrdered ? Range.End : apply(Op::Max, {Range.Begin, Range.End}), Range);
    }
    const Expr *Runs = apply(Op::Lt, {Range.Begin, Range.End});
    if (asInteger(Range.Step).value_or(0) <= 0)
      Runs = apply(Op::And, {Runs, apply(Op::Gt, {Range.Step, B.constant(Counted, 0)})});
    const Expr *Last = inSteps(apply(Op::Sub, {distanceTo(Range.End, Range), B.u32(1)}), Range);
    return apply(Op::Select, {Runs, apply(Op::Add, {Last, B.u32(1)}), B.u32(0)});
  }

  const Placeholders &All;
};

const Expr *Placeholders::addReduction(Op Combine, const CountedRange &Range, const Expr *Element,
                                       Builder &B) {
  const Type T = Element->type();
  const Variable *Total =
      B.variable("total", T, needsTree(Combine, T) ? VariableKind::Let : VariableKind::Var);
  Reductions.try_emplace(Total, Pending{Combine, Range.Counter});
  return B.opaque(T, "reduce", std::nullopt,
                  {B.ref(Total), Range.Begin, Range.End, Range.Step, Element});
}

const Expr *Placeholders::addSequence(Block Prelude, const Expr *Result, Builder &B) {
  const Variable *Key = B.variable("sequence", Type::Bool, VariableKind::Let);
  Preludes.try_emplace(Key, Prelude);
  // The operands of the statements are here only to count towards the depth and the size.
  ExprList Operands = {B.ref(Key)};
  for (const Stmt *S : Prelude)
    llvm::append_range(Operands, S->operands());
  Operands.push_back(Result);
  return B.opaque(Result->type(), "sequence", std::nullopt, Operands);
}

static const Variable *keyOf(const Expr *E) {
  return isa<OpaqueExpr>(E) && !E->operands().empty() ? asVariable(E->operand(0)) : nullptr;
}

bool Placeholders::holds(const Expr *E) const {
  return Reductions.contains(keyOf(E)) || Preludes.contains(keyOf(E));
}

const Expr *Placeholders::resultOf(const Expr *E) const {
  return Preludes.contains(keyOf(E)) ? resultOf(E->operands().back()) : E;
}

Block Placeholders::expand(Block Body, Builder &B) const {
  return Reductions.empty() && Preludes.empty() ? Body : Expander(*this, B).rewrite(Body);
}

} // namespace vyre::text
