// Loads, stores and atomics, each within the rules by which its buffer is shared.

#include "Generator.h"
#include "Values.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre::fuzz {

static bool takesIntegerAtomics(Type T) { return T.isInteger() && !T.isVector() && T.bits() >= 32; }

static bool takesAtomics(Type T) {
  return takesIntegerAtomics(T) || (T.isFloat() && !T.isVector());
}

std::optional<Memory> Generator::findMemory(function_ref<bool(const Memory &)> Suits) {
  const auto Suitable = llvm::to_vector<4>(llvm::make_filter_range(Here.Memories, Suits));
  return Suitable.empty() ? std::nullopt : std::optional(R.pick(Suitable));
}

Memory Generator::share(const Buffer *Target, Sharing Use) {
  const uint64_t Ownership = R.next();
  const AtomicOp Last = Target->Ty.isFloat() ? AtomicOp::Max : AtomicOp::Xor;
  const auto Accumulator = static_cast<AtomicOp>(R.between(0, static_cast<int>(Last)));
  // A narrow float rounds even small sums, so their order would show.
  if (Target->Ty.bits() == 16)
    return {Target, Use, Ownership, R.pick({AtomicOp::Min, AtomicOp::Max})};
  return {Target, Use, Ownership, R.percent(30) ? AtomicOp::Add : Accumulator};
}

const Expr *Generator::load(Type T, unsigned Depth) {
  const unsigned Wish = R.below(10);
  const auto IsReadable = [](const Memory &M) { return M.Use != Sharing::Accumulated; };
  std::optional<Memory> From = findMemory([&](const Memory &M) {
    return IsReadable(M) && (Wish < 2 || M.Use != Sharing::Owned) &&
           (Wish < 6 || M.Target->Ty == T);
  });
  From = From ? From : findMemory(IsReadable);
  return From ? convert(B.load({From->Target}, indices(*From, Depth)), T) : literal(T);
}

/// Nobody else touches the element, so any atomic has one result. It gives an operand a side
/// effect.
const Expr *Generator::ownAtomic(Type T, unsigned Depth) {
  const std::optional<Memory> On = findMemory(
      [](const Memory &M) { return M.Use == Sharing::Owned && takesAtomics(M.Target->Ty); });
  if (!On)
    return leaf(T);
  const Type Element = On->Target->Ty;
  auto Id = static_cast<AtomicOp>(R.below(spellings<AtomicOp>().size()));
  if (Element.isFloat() && Id >= AtomicOp::And && Id <= AtomicOp::Nand)
    Id = AtomicOp::Add;
  const ExprList Indices = ownIndices(*On);
  ExprList Values(operandCount(Id));
  for (const Expr *&Operand : Values)
    Operand = Element.isFloat() ? B.cast(Element, expr(Type::I8, Depth)) : expr(Element, Depth);
  return convert(B.atomic(Id, {On->Target}, Indices, Values, ordering(Id)), T);
}

void Generator::write(const Memory &To) {
  const Type T = To.Target->Ty;
  const ExprList Indices = indices(To, 1);
  if (To.Use != Sharing::Accumulated)
    return B.store({To.Target}, Indices, expr(T));
  // Small whole numbers have the same float sum in any order.
  const Expr *Operand = T.isFloat() ? B.cast(T, expr(Type::I8, 1)) : expr(T, 2);
  B.eval(B.atomic(To.Accumulator, {To.Target}, Indices, Operand, ordering(To.Accumulator)));
}

void Generator::writeAnywhere() {
  const std::optional<Memory> To =
      findMemory([](const Memory &M) { return M.Use != Sharing::ReadOnly; });
  if (To && (To->Use != Sharing::Owned || R.percent(50)))
    write(*To);
  else
    observe(expr(anyType()));
}

/// Mixes a value into a result, without wiping out those before it.
void Generator::observe(const Expr *E) {
  const auto Mix = [&](const Expr *Old) {
    return arbitrary(B.op(Old->type().isBool() ? Op::Xor : Op::Add, Old, convert(E, Old->type())));
  };
  if (const std::optional<Memory> To =
          findMemory([](const Memory &M) { return M.Use == Sharing::Owned; })) {
    const ExprList Own = ownIndices(*To);
    B.store({To->Target}, Own, Mix(B.load({To->Target}, Own)));
  } else if (!Here.Assignable.empty()) {
    B.assign(Here.Assignable.front(), Mix(B.ref(Here.Assignable.front())));
  }
}

/// A load under a test that proves it in bounds, or nearly does.
void Generator::guardedLoad() {
  const std::optional<Memory> From = findMemory(
      [](const Memory &M) { return M.Use == Sharing::ReadOnly || M.Use == Sharing::Private; });
  if (!From)
    return writeAnywhere();
  ExprList Indices(R.percent(60) ? From->Target->rank() : 1);
  const Expr *Guard = nullptr;
  const auto Require = [&](const Expr *Test) {
    const Op Join =
        R.pick({Op::LogicalAnd, Op::LogicalAnd, Op::LogicalAnd, Op::And, Op::LogicalOr});
    Guard = Guard ? arbitrary(B.op(Join, Guard, Test)) : Test;
  };
  for (auto [Axis, Index] : llvm::enumerate(Indices)) {
    const Type T = indexType();
    const Expr *Position = position(T, 2);
    Position = read(define(Position, /*IsAssignable=*/R.percent(30)));
    const Expr *Extent = nudge(convert(extentOf(From->Target, Axis, Indices.size()), T));
    Require(compare(nudge(Position), Extent));
    if (R.percent(T.isSigned() ? 70 : 15))
      Require(compare(B.constant(T, R.between(T.isSigned() ? -1 : 0, 1)), Position));
    Index = nudge(Position);
  }

  const Expr *Loaded = arbitrary(B.load({From->Target}, Indices));
  const auto Use = [&] {
    statements(R.percent(30) ? 1 : 0);
    arbitrary([&] { observe(Loaded); });
  };
  const auto Guarded = [&] {
    return scope([&] {
      diverge();
      Use();
    });
  };
  R.choose({
      {4, [&] { B.ifElse(Guard, Guarded()); }},
      {1, [&] { B.ifElse(B.op(Op::Not, Guard), {}, Guarded()); }},
      {1, [&] { B.ifElse(Guard, {}, Guarded()); }},
      {1, [&] { observe(B.op(Op::LogicalAnd, Guard, convert(Loaded, Type::Bool))); }},
      {2,
       [&] {
         jump(B.op(Op::Not, Guard));
         Use();
       }},
  });
}

Memory Generator::declareLocal(Type Element) {
  const ExprList Shape = constantShape();
  const Buffer *Local = B.declare(Buffer(randomName(R), Element, BufferKind::Local, Shape));
  B.allocate(Local);
  return Here.Memories.emplace_back(share(Local, Sharing::Private));
}

void Generator::useLocal() {
  const Memory Declared = declareLocal(anyType());
  write(Declared);
  observe(B.load({Declared.Target}, indices(Declared, 1)));
}

void Generator::declareTile() {
  ExprList Shape;
  for (unsigned Axis = Axes; Axis-- > 0;)
    Shape.push_back(B.u32((*Workgroup)[Axis] + R.pick({0, 0, 1})));
  if (R.percent(25))
    Shape = constantShape();
  const Type Element = anyType();
  Memory Tile = share(B.declare(Buffer(randomName(R), Element, BufferKind::Shared, Shape)),
                      Sharing::ReadOnly);
  Tile.IsTile = true;
  Here.Memories.push_back(Tile);
  arbitrary([&] {
    B.allocate(Tile.Target);
    if (R.percent(70))
      exchange(/*WasRead=*/false);
  });
}

/// The only stretch in which Shared memory is written. Barriers part it from the reads around it.
void Generator::exchange(bool WasRead) {
  const std::optional<Memory> Tile = findMemory(std::mem_fn(&Memory::IsTile));
  if (!Tile)
    return B.barrier();
  const bool Accumulates = takesIntegerAtomics(Tile->Target->Ty) && R.percent(40);
  Memory Written = share(Tile->Target, Accumulates ? Sharing::Accumulated : Sharing::Owned);
  Written.IsTile = true;
  const Block Writes = scope([&] {
    diverge();
    Here.Callables.clear();
    for (Memory &Each : Here.Memories)
      Each = Each.Target == Written.Target ? Written : Each;
    arbitrary([&] { write(Written); });
    if (Here.Returns == Jump::Freely && R.percent(30))
      arbitrary([&] { jump(expr(Type::Bool, 2)); });
    statements(R.between(0, 2));
  });
  B.nested(B.block([&] {
    if (WasRead)
      B.barrier();
    B.append(Writes);
    B.barrier();
  }));
  observe(B.load({Tile->Target}, indices(*Tile, 1)));
}

} // namespace vyre::fuzz
