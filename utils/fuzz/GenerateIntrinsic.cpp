// Subgroup operators, orderings, traps, appends, async copies and the trees of `reduce`.

#include "Generator.h"
#include "Values.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::fuzz {

const Expr *Generator::subgroupOperation(Type T, unsigned Depth) {
  SmallVector<const OpInfo *, 16> Rows;
  for (const OpInfo &Row : allOps())
    if (Row.isConvergent())
      Rows.push_back(&Row);
  const OpInfo &Row = *R.pick(Rows);
  if (Row.Id == Op::SubgroupShuffle) {
    const Expr *Given = expr(T.scalar(), Depth);
    return convert(B.op(Row.Id, Given, position(Type::U32, 1)), T);
  }
  Type Combined = typeIn(Row.Operands);
  if (!Combined.isFloat())
    return convert(B.op(Row.Id, expr(Combined, Depth)), T);
  // Small whole numbers have the same float sum in any order, but not the same product.
  Combined = Row.Id == Op::SubgroupMul ? Type::I32 : Type::F32;
  return convert(B.op(Row.Id, B.cast(Combined, expr(Type::I8, Depth))), T);
}

Ordering Generator::ordering(AtomicOp Id) {
  using enum Ordering;
  if (!UsesOrderings)
    return Relaxed;
  const Ordering Half = Id == AtomicOp::Load    ? Acquire
                        : Id == AtomicOp::Store ? Release
                                                : R.pick({Acquire, Release, AcqRel});
  return R.pick({Relaxed, Half, Half, SeqCst});
}

/// Stays in the open block, so that what follows can use the variables that a trap skips.
void Generator::resumable() {
  const Surroundings Outer = Here;
  diverge();
  ++Here.Nesting;
  Here.Tags.push_back(R.pick({"first", "second"}));
  statements(R.between(0, 2));
  arbitrary([&] { trap(); });
  statements(R.between(1, 2));
  B.intrinsic(Intrinsic::Resume, {}, Here.Tags.back());

  Surroundings After = Outer;
  After.Readable = Here.Readable;
  After.Assignable = Here.Assignable;
  After.Memories = Here.Memories;
  Here = After;
}

void Generator::trap() {
  const StringRef Tag = R.pick(Here.Tags);
  const Expr *Condition = expr(Type::Bool, 2);
  if (R.percent(40))
    return B.intrinsic(Intrinsic::Assert, Condition, Tag);
  B.ifThen(Condition, [&] { B.intrinsic(Intrinsic::Trap, expr(Type::U32, 1), Tag); });
}

/// Neither changes a result, but for what its operands do.
void Generator::remark() {
  if (R.percent(50))
    return B.intrinsic(Intrinsic::Print, expr(anyType(), 2), "value");
  const Expr *Lower = B.op(Op::And, expr(Type::U32, 2), globalId(0));
  B.intrinsic(Intrinsic::Assert, B.op(Op::Le, Lower, globalId(0)), "holds");
}

/// Only so many invocations append, and each only so often, so that no list overflows.
constexpr uint32_t MostAppenders = 300;
constexpr uint32_t MostAppendsEach = 4;

void Generator::addList() {
  const std::string Name = uniqueName(ParamNames);
  const Expr *Capacity = B.u32(MostAppenders * MostAppendsEach);
  Buffer Draft(Name, anyType(), BufferKind::Out, Capacity);
  Draft.IsList = true;
  Params.push_back(Here.Lists.emplace_back(B.declare(Draft)));
}

void Generator::append() {
  const Buffer *List = R.pick(Here.Lists);
  const Expr *HasRoom = B.op(Op::And, B.op(Op::Lt, flatId(false), B.u32(MostAppenders)),
                             B.op(Op::Lt, B.ref(Here.Appends), B.u32(MostAppendsEach)));
  const Expr *Wanted = R.percent(70) ? expr(Type::Bool, 2) : B.boolean(true);
  B.ifThen(B.op(Op::And, Wanted, HasRoom), [&] {
    B.assign(Here.Appends, B.op(Op::Add, B.ref(Here.Appends), B.u32(1)));
    B.intrinsic(Intrinsic::Append, {B.ref(List), expr(List->Ty, 2)});
  });
}

/// Nobody writes the source, and only this invocation touches the bytes that are written.
void Generator::asyncCopy() {
  const auto HoldsScalars = [](const Memory &M) { return !M.Target->Ty.isVector(); };
  const std::optional<Memory> From = findMemory(
      [&](const Memory &M) { return HoldsScalars(M) && M.Use == Sharing::ReadOnly && !M.IsTile; });
  const std::optional<Memory> Owned =
      findMemory([&](const Memory &M) { return HoldsScalars(M) && M.Use == Sharing::Owned; });
  if (!From)
    return writeAnywhere();
  const std::string Tag = compose("copy {}", Copies++);
  const auto Bytes = [&](uint32_t Limit) {
    const Type T = indexType();
    const Expr *Count = R.percent(50) ? B.constant(T, R.below(Limit)) : position(T, 1);
    return B.op(Op::Mul, Count, B.constant(T, R.pick({1U, From->Target->Ty.bytes()})));
  };

  std::optional<Memory> Local;
  const ExprList Own = Owned && R.percent(40) ? ownIndices(*Owned) : ExprList();
  if (Own.size() == 1) {
    const uint32_t Width = Owned->Target->Ty.bytes();
    const Expr *Offset = B.op(Op::Mul, convert(Own[0], Type::U64), B.constant(Type::U64, Width));
    const Expr *Size = B.op(Op::Min, expr(Type::U32, 1), B.u32(Width));
    B.intrinsic(Intrinsic::AsyncStore, {B.ref(Owned->Target), B.ref(From->Target), Offset, Size},
                Tag);
  } else {
    Local = declareLocal(R.percent(50) ? From->Target->Ty : typeIn(Domain::Integers));
    B.intrinsic(R.pick({Intrinsic::AsyncLoad, Intrinsic::AsyncLoad, Intrinsic::AsyncStore}),
                {B.ref(Local->Target), B.ref(From->Target), Bytes(4), Bytes(12)}, Tag);
  }
  statements(R.between(0, 2));
  B.intrinsic(Intrinsic::AsyncWait, {}, Tag);
  for (int Count = Local ? 2 : 0; Count > 0; --Count)
    observe(B.load({Local->Target}, B.u32(R.below(3))));
}

/// What the text reader makes of a `reduce` of floats. Its terms are at least 1, since
/// watchForLatitude() would not see a subnormal inside the tree.
void Generator::floatReduce() {
  const Type T = typeIn(Domain::Floats);
  const Reduction How = R.pick({Reduction::Sum, Reduction::Product});
  const Expr *Count = R.percent(40) ? B.u32(R.below(10))
                                    : B.once("count", B.op(Op::Rem, expr(Type::U32, 1), B.u32(10)));
  const Expr *Levels = B.u32(TreeLevels);
  const Expr *Partials = B.ref(B.declare(Buffer("partials", T, BufferKind::Local, Levels)));
  B.allocate(asBuffer(Partials));
  const Variable *Counter = B.variable(randomName(R), Type::U32, VariableKind::Counter);
  const Block Body = scope([&] {
    diverge();
    ++Here.Loops;
    Here.Readable.push_back(Counter);
    const Expr *Mixed = B.op(Op::Add, expr(Type::U32, 2), B.ref(Counter));
    const Expr *Whole = B.op(Op::Add, B.op(Op::Rem, Mixed, B.u32(100)), B.u32(1));
    const Expr *Term = B.op(Op::Mul, B.cast(T, Whole), B.literal(Value::fromDouble(T, 1.1)));
    B.intrinsic(Intrinsic::TreePush, {Partials, B.ref(Counter), Term}, "", How);
  });
  B.forLoop(Counter, B.u32(0), Count, B.u32(1), Body);
  B.intrinsic(Intrinsic::TreeFinish, {Partials, Count}, "", How);
  define(B.load({asBuffer(Partials)}, B.u32(0)), /*IsAssignable=*/false);
}

} // namespace vyre::fuzz
