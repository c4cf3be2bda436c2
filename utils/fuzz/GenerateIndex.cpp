// Indices: those that pick an invocation's own elements, and those that tempt range analysis.

#include "Generator.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>

namespace vyre::fuzz {

Type Generator::indexType() {
  return R.choose<Type>({
      {6, [] { return Type::U32; }},
      {2, [] { return Type::I32; }},
      {2, [&] { return R.pick({Type::U8, Type::I8, Type::I16, Type::U64, Type::I64}); }},
  });
}

const Expr *Generator::globalId(unsigned Axis) {
  return Axis < Here.Ids.size() ? B.ref(Here.Ids[Axis]) : B.builtin(Builtin::GlobalId, Axis);
}

/// What one of so many indices is held against.
const Expr *Generator::extentOf(const Buffer *Target, size_t Axis, size_t Indices) {
  const bool UsesShape = Indices == Target->Shape.size() && (Indices > 1 || R.percent(50));
  return UsesShape ? Target->Shape[Axis] : B.length(Target);
}

/// The same number, or one that is off by a little.
const Expr *Generator::nudge(const Expr *E) {
  if (R.percent(60))
    return E;
  const Op Direction = R.pick({Op::Add, Op::Sub});
  return arbitrary(B.op(Direction, E, B.constant(E->type(), R.pick({1, 1, 1, 2}))));
}

/// Arithmetic on ids, sizes and counters, which range analysis can follow.
const Expr *Generator::position(Type T, unsigned Depth) {
  SmallVector<const Variable *> Integers = Here.Readable;
  llvm::erase_if(Integers, [](const Variable *V) { return !V->Ty.isInteger(); });
  const auto Small = [&] { return B.constant(T, R.between(T.isSigned() ? -2 : 0, 5)); };
  const auto Arithmetic = [&] {
    const Op Id = R.pick({Op::Add, Op::Add, Op::Add, Op::Sub, Op::Sub, Op::Mul, Op::Mul, Op::Div,
                          Op::Rem, Op::Min, Op::Max, Op::And, Op::Shl, Op::Shr});
    return B.op(Id, {position(T, Depth - 1), R.percent(50) ? Small() : position(T, Depth - 1)});
  };
  const Expr *Position = R.choose<const Expr *>({
      {1, Small},
      {1, [&] { return literal(T); }},
      {4, [&] { return id(); }},
      {when(!Integers.empty(), 3), [&] { return read(R.pick(Integers)); }},
      {when(!Integers.empty(), 3), [&] { return read(Integers.back()); }},
      {when(!Here.Memories.empty(), 1), [&] { return B.length(R.pick(Here.Memories).Target); }},
      {when(Depth > 0, 12), Arithmetic},
      {when(Depth > 0, 2), [&] { return position(indexType(), Depth - 1); }},
      {when(Depth > 0, 2), [&] { return expr(T, Depth - 1); }},
  });
  return arbitrary(convert(Position, T));
}

/// Mostly a way to say `Left < Right`, or nearly that.
const Expr *Generator::compare(const Expr *Left, const Expr *Right) {
  return arbitrary(R.choose<const Expr *>({
      {6, [&] { return B.op(R.pick({Op::Lt, Op::Lt, Op::Le}), Left, Right); }},
      {3, [&] { return B.op(R.pick({Op::Gt, Op::Ge}), Right, Left); }},
      {2, [&] { return B.op(Op::Not, B.op(R.pick({Op::Gt, Op::Ge}), Left, Right)); }},
      {2, [&] { return B.op(R.pick({Op::Eq, Op::Ne}), Left, Right); }},
  }));
}

const Expr *Generator::index(const Expr *Extent, unsigned Depth) {
  const Type T = indexType();
  const Expr *Position = position(T, Depth);
  const Expr *Limit = convert(Extent, T);
  const Expr *Last = B.op(Op::Sub, Limit, B.constant(T, 1));
  return arbitrary(R.choose<const Expr *>({
      {5, [&] { return Position; }},
      {4, [&] { return B.op(Op::Rem, Position, nudge(Limit)); }},
      {2, [&] { return B.op(R.pick({Op::Min, Op::And}), Position, Last); }},
      {1, [&] { return B.op(Op::Clamp, {Position, B.constant(T, 0), nudge(Last)}); }},
      {1, [&] { return B.op(Op::Sub, nudge(Last), Position); }},
  }));
}

/// A number that no other invocation of the workgroup, or of the grid, has.
const Expr *Generator::flatId(bool InWorkgroup) {
  const Expr *Flat = nullptr;
  for (unsigned Axis = Axes; Axis-- > 0;) {
    const Expr *Id = InWorkgroup ? B.builtin(Builtin::LocalId, Axis) : globalId(Axis);
    const Expr *Width =
        InWorkgroup ? B.u32((*Workgroup)[Axis]) : B.builtin(Builtin::GridSize, Axis);
    Flat = Flat ? B.op(Op::Add, B.op(Op::Mul, Flat, Width), Id) : Id;
  }
  return Flat;
}

/// No two invocations get the same indices.
ExprList Generator::ownIndices(const Memory &Of) {
  Random Fixed(Of.Ownership);
  const size_t Rank = Of.Target->rank();
  ExprList Own;
  if (Rank == Axes || (Rank > Axes && Fixed.percent(30))) {
    for (unsigned Axis = Axes; Axis-- > 0;)
      Own.push_back(Of.IsTile ? B.builtin(Builtin::LocalId, Axis) : globalId(Axis));
    if (Fixed.percent(Irregularity / 4))
      std::reverse(Own.begin(), Own.end());
    while (Own.size() < Rank)
      Own.push_back(index(Of.Target->Shape[Own.size()], 0));
  } else {
    Own = {flatId(Of.IsTile)};
  }

  if (!Fixed.percent(Irregularity / 2))
    return Own;

  const Expr *First = Own[0];
  const Expr *Last = B.op(Op::Sub, extentOf(Of.Target, 0, Own.size()), B.u32(1));
  Own[0] = Fixed.choose<const Expr *>({

      {3, [&] { return B.op(Fixed.pick({Op::Add, Op::Sub, Op::Xor}), First, B.u32(1)); }},
      {1, [&] { return B.op(Op::Mul, First, B.u32(2)); }},
      {1, [&] { return B.op(Op::Sub, Last, First); }},
      {1, [&] { return B.cast(Fixed.pick({Type::I32, Type::U64, Type::I64}), First); }},
  });
  return Own;
}

ExprList Generator::indices(const Memory &Of, unsigned Depth) {

  if (Of.Use == Sharing::Owned || (Of.Use == Sharing::ReadOnly && !R.percent(Irregularity)))
    return ownIndices(Of);
  ExprList Indices(R.percent(75) ? Of.Target->rank() : 1);
  for (auto [Axis, Index] : llvm::enumerate(Indices))
    Index = index(extentOf(Of.Target, Axis, Indices.size()), Depth);
  return Indices;
}

} // namespace vyre::fuzz
