// Expressions. The operators come from the table, so a new row joins by itself.

#include "Exactness.h"
#include "Generator.h"
#include "Values.h"

#include "vyre/IR/Evaluate.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

namespace vyre::fuzz {

const Expr *Generator::arbitrary(const Expr *E) {
  Made.Arbitrary.insert(E);
  return E;
}

const Expr *Generator::expr(Type T, unsigned Depth) {
  Depth = IsShort ? std::min(Depth, 1U) : Depth;
  if (Depth == 0)
    return arbitrary(leaf(T));
  const unsigned Below = Depth - 1;
  const bool IsCondition = T == Type::Bool;
  const auto Positions = [&] {
    const Type Compared = indexType();
    const Expr *Left = position(Compared, Below);
    return compare(Left, position(Compared, Below));
  };
  return arbitrary(R.choose<const Expr *>({
      {when(!IsCondition, 6), [&] { return leaf(T); }},
      {24, [&] { return operation(T, Below); }},
      {4, [&] { return convert(expr(anyType(), Below), T); }},
      {when(!T.isBool(), 1), [&] { return bitcast(T, Below); }},
      {when(T.isVector(), 6), [&] { return vector(T, Below); }},
      {IsCondition ? 1U : 8U, [&] { return load(T, Below); }},
      {when(!IsElementwise, 1), [&] { return ownAtomic(T, Below); }},
      {when(UsesSubgroups && !Here.MustBeUniform, 6), [&] { return subgroupOperation(T, Below); }},
      {when(mayCall(), 3), [&] { return callForValue(T, Below); }},
      {when(IsCondition && R.percent(Irregularity), 16), Positions},
      {when(IsCondition && !FastMath, 2), [&] { return inexactTest(Below); }},
  }));
}

/// The same for all invocations of a workgroup.
const Expr *Generator::uniformExpr(Type T) {
  Surroundings Restricted;
  Restricted.Readable = Here.Uniform;
  Restricted.MustBeUniform = true;
  const llvm::SaveAndRestore Outer(Here, Restricted);
  return expr(T, 2);
}

const Expr *Generator::leaf(Type T) {
  SmallVector<const Variable *> Fitting = Here.Readable;
  llvm::erase_if(Fitting, [&](const Variable *V) { return V->Ty != T; });
  return R.choose<const Expr *>({
      {6, [&] { return literal(T); }},
      {when(!Fitting.empty(), 10), [&] { return read(R.pick(Fitting)); }},
      {when(!Here.Readable.empty(), 2), [&] { return convert(read(R.pick(Here.Readable)), T); }},
      {when(R.percent(Irregularity), 5), [&] { return convert(id(), T); }},
      {5, [&] { return load(T, 0); }},
  });
}

const Expr *Generator::literal(Type T) { return convert(B.literal(randomValue(T.scalar(), R)), T); }

const Expr *Generator::read(const Variable *V) {
  Unread.erase(V);
  return B.ref(V);
}

const Expr *Generator::id() {
  const unsigned Axis = R.below(R.percent(90) ? Axes : 3);
  const bool SeesWorkgroup = Workgroup && !IsElementwise;
  const auto Of = [&](Builtin Id) { return B.builtin(Id, Axis); };
  return R.choose<const Expr *>({
      {when(!Here.MustBeUniform, 8), [&] { return globalId(Axis); }},
      {1, [&] { return Of(Builtin::GridSize); }},
      {when(SeesWorkgroup && !Here.MustBeUniform, 4), [&] { return Of(Builtin::LocalId); }},
      {when(UsesSubgroups && !Here.MustBeUniform, 4),
       [&] { return B.builtin(R.pick({Builtin::LaneId, Builtin::SubgroupId})); }},
      {when(UsesSubgroups, 1),
       [&] { return B.builtin(R.pick({Builtin::SubgroupSize, Builtin::SubgroupCount})); }},
      {when(SeesWorkgroup, 1),
       [&] { return B.builtin(R.pick({Builtin::Rank, Builtin::RankCount})); }},
      {when(SeesWorkgroup, 2), [&] { return Of(Builtin::GroupId); }},
      {when(SeesWorkgroup, 1), [&] { return Of(Builtin::GroupCount); }},
  });
}

/// Makes any value into one of any type.
const Expr *Generator::convert(const Expr *E, Type To) {
  if (E->type().isVector() && E->type().lanes() != To.lanes())
    E = B.lane(E, R.below(E->type().lanes()));
  if (E->type().kind() != To.kind())
    E = B.cast(To.withLanes(E->type().lanes()), E);
  return E->type() == To ? E : B.vector(To, E);
}

static bool canGive(const OpInfo &Row, Type T) {
  if (Row.Traits == OpTraits::HostOnly || Row.isConvergent() ||
      (Row.Traits == OpTraits::ShortCircuit && T.isVector()))
    return false;
  if (Row.Form == Signature::Predicate)
    return T.isBool();
  return contains(Row.Operands, T) && (!T.isFloat() || isExactOnFloats(Row.Id));
}

const Expr *Generator::operation(Type T, unsigned Depth) {
  SmallVector<const OpInfo *, 128> Rows;
  for (const OpInfo &Row : allOps())
    Rows.append(when(canGive(Row, T), Row.Symbol.empty() ? 1 : 2), &Row);
  const OpInfo &Row = *R.pick(Rows);
  const Type Shared = Row.Form == Signature::Predicate ? typeIn(Row.Operands, T.lanes()) : T;
  const Domain Other = Row.Form == Signature::Shift ? Domain::Integers : Domain::Bools;

  ExprList Operands;
  for (size_t Index = 0; Index < Row.Arity; ++Index) {
    const Type Wanted = Row.sharesType(Index) ? Shared : typeIn(Other, T.lanes());
    // Identities such as `x - x` need the same operand twice.
    const bool Repeats = Index > 0 && Operands.back()->type() == Wanted && R.percent(5);
    Operands.push_back(Repeats ? Operands.back() : expr(Wanted, Depth));
  }
  return B.op(Row.Id, Operands);
}

/// An operator that devices only approximate gets one of two arguments, and is compared with a
/// number that lies far from both results: `exp(select(c, 0.25, 3.0)) < 10.68`.
const Expr *Generator::inexactTest(unsigned Depth) {
  SmallVector<const OpInfo *, 32> Rows;
  for (const OpInfo &Row : allOps())
    if (contains(Row.Operands, Type::F32) && !isExactOnFloats(Row.Id) && !Row.isConvergent())
      Rows.push_back(&Row);
  const OpInfo &Row = *R.pick(Rows);
  const Type T = typeIn(Domain::Floats);
  const Expr *Condition = expr(Type::Bool, Depth);

  SmallVector<Value, 3> Low = {Value::fromDouble(T, 0.25)};
  while (Low.size() < Row.Arity)
    Low.push_back(Value::fromDouble(T, R.pick({0.75, 1.5, 3.0})));
  SmallVector<Value, 3> High = Low;
  High[0] = Value::fromDouble(T, R.pick({0.875, 2.0, 3.0}));
  const double First = evaluate(Row.Id, Low).asDouble();
  const double Second = evaluate(Row.Id, High).asDouble();
  const bool AreFarApart = std::abs(First - Second) > (std::abs(First) + std::abs(Second)) / 8;
  if (!AreFarApart)
    return Condition;

  ExprList Operands = {B.op(Op::Select, {Condition, B.literal(Low[0]), B.literal(High[0])})};
  for (const Value Constant : llvm::drop_begin(Low))
    Operands.push_back(B.literal(Constant));
  return B.op(Op::Lt, B.op(Row.Id, Operands),
              B.literal(Value::fromDouble(T, (First + Second) / 2)));
}

const Expr *Generator::bitcast(Type T, unsigned Depth) {
  SmallVector<Type> Sources(Type::scalars());
  llvm::erase_if(Sources, [&](Type From) { return From.isBool() || From.bits() != T.bits(); });
  const Type From = R.pick(Sources).withLanes(T.lanes());
  const Expr *Bits = expr(From, Depth);
  if (T.isFloat() && From.isInteger()) {
    // The integers that programs compute are mostly the bits of subnormals and of NaNs.
    const Int128 TopOfExponent = Int128(1) << (T.bits() - 2);
    Bits = B.op(Op::Xor, Bits, B.constant(From, TopOfExponent));
  }
  return B.bitcast(T, Bits);
}

const Expr *Generator::vector(Type T, unsigned Depth) {
  ExprList Lanes(R.percent(25) ? 1 : T.lanes());
  for (const Expr *&Lane : Lanes)
    Lane = expr(T.scalar(), Depth / 2);
  return B.vector(T, Lanes);
}

} // namespace vyre::fuzz
