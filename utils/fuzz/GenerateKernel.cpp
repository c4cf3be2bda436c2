// The kernel's parameters, its inputs, its launch, and the outline of its body.

#include "Generator.h"
#include "Values.h"

#include "vyre/IR/Names.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::fuzz {

SmallVector<const Variable *> sizesOf(ArrayRef<const Decl *> Params) {
  ExprList Extents;
  for (const Decl *Param : Params)
    if (const auto *Shaped = dyn_cast<Buffer>(Param))
      llvm::append_range(Extents, Shaped->Shape);
  SmallVector<const Variable *> Sizes;
  for (const Decl *Mentioned : mentionedIn(Extents))
    Sizes.push_back(cast<Variable>(Mentioned));
  return Sizes;
}

void Generator::chooseTypes() {
  Types = {Type::U32, R.pick<Type>({Type::U32, Type::I32, Type::F32})};
  for (int Count = R.between(0, 3); Count > 0; --Count) {
    const Type Scalar = R.pick(Type::scalars());
    Types.push_back(Scalar.withLanes(R.pick({1, 1, 1, 1, 1, 1, 2, 3, 4})));
  }
}

Type Generator::anyType() { return R.percent(5) ? Type::Bool : R.pick(Types); }

Type Generator::typeIn(Domain Allowed, unsigned Lanes) {
  Type Candidate = anyType();
  for (unsigned Tries = 0; !contains(Allowed, Candidate); ++Tries)
    Candidate = Tries < 8 ? anyType() : R.pick(Type::scalars());
  return Candidate.withLanes(Lanes);
}

std::string Generator::uniqueName(llvm::StringSet<> &Taken) {
  std::string Name = freshName(randomName(R), [&](StringRef Used) { return Taken.contains(Used); });
  Taken.insert(Name);
  return Name;
}

const Expr *Generator::declareSize(StringRef Name, int Count) {
  const Variable *Size = B.variable(Name, Type::U32, VariableKind::Size);
  Known.set(Size, Value::fromInteger(Type::U32, Count));
  Made.Inputs.push_back({Name.str(), std::to_string(Count)});
  Here.Uniform.push_back(Size);
  return B.ref(Size);
}

uint64_t Generator::knownLength(ArrayRef<const Expr *> Shape) const {
  uint64_t Length = 1;
  for (const Expr *Extent : Shape)
    Length *= llvm::cantFail(Known.evaluateCount(Extent));
  return Length;
}

/// The extents of a buffer of several dimensions are smaller, to keep its length down.
const Expr *Generator::newSize(unsigned Rank) {
  const int Count = R.percent(4) ? 0
                    : Rank > 1   ? R.between(1, Rank == 2 ? 9 : 5)
                               : R.pick({1, 2, 3, 4, 5, 7, 8, 9, 12, 14, 16, 19, 33, 64, 70, 261});
  return declareSize(uniqueName(ParamNames), Count);
}

const Expr *Generator::extent(unsigned Rank) {
  if (R.percent(15))
    return B.u32(R.between(1, Rank == 1 ? 17 : 5));
  const Variable *Earlier = Here.Uniform.empty() ? nullptr : R.pick(Here.Uniform);
  const bool Reuses = Earlier && (Rank == 1 || Known.get(Earlier).bits() < 10) && R.percent(50);
  const Expr *Size = Reuses ? B.ref(Earlier) : newSize(Rank);
  return R.choose<const Expr *>({
      {16, [&] { return Size; }},
      {2, [&] { return B.op(Op::Add, Size, B.u32(1)); }},
      {1, [&] { return B.op(Op::Mul, B.u32(2), Size); }},
      {1, [&] { return B.op(Op::Div, B.op(Op::Add, Size, B.u32(3)), B.u32(4)); }},
  });
}

ExprList Generator::shape() {
  ExprList Shape(R.pick({1, 1, 1, 1, 2, 2, 3}));
  for (const Expr *&Extent : Shape)
    Extent = extent(Shape.size());
  return Shape;
}

ExprList Generator::constantShape() {
  ExprList Shape(R.pick({1, 1, 2}));
  for (const Expr *&Extent : Shape)
    Extent = B.u32(R.between(1, Shape.size() == 1 ? 9 : 4));
  return Shape;
}

void Generator::addBuffer(BufferKind Role, Sharing Use, ArrayRef<const Expr *> Shape) {
  const std::string Name = uniqueName(ParamNames);
  Buffer Draft(Name, anyType(), Role, Shape);
  if (Use == Sharing::Accumulated)
    Draft.Ty = Role == BufferKind::Out && R.percent(35)
                   ? R.pick<Type>({Type::F32, Type::F32, Type::F64, Type::F16, Type::BF16})
                   : R.pick<Type>({Type::U32, Type::U32, Type::I32, Type::U64, Type::I64});
  if (Draft.isBound() && R.percent(10))
    Draft.Binding = 8 * (Params.size() + 1);
  if (Role != BufferKind::Push && Shape.size() == 1 && isa<LiteralExpr>(Shape[0]) && R.percent(60))
    Draft.Shape = {};

  const Buffer *Declared = B.declare(Draft);
  Params.push_back(Declared);
  Here.Memories.push_back(share(Declared, Use));
  if (Declared->isSupplied())
    Made.Inputs.push_back({Name, randomSource(Declared->Ty, knownLength(Shape), R)});
}

void Generator::addAnyBuffer(ArrayRef<const Expr *> MainShape) {
  const auto Add = [&](BufferKind Role, Sharing Use) {
    addBuffer(Role, Use, R.percent(Irregularity) ? shape() : ExprList(MainShape));
  };
  const BufferKind Result = R.pick({BufferKind::Out, BufferKind::InOut});
  R.choose({
      {10, [&] { Add(BufferKind::In, Sharing::ReadOnly); }},
      {2, [&] { Add(BufferKind::Uniform, Sharing::ReadOnly); }},
      {1, [&] { Add(BufferKind::InOut, Sharing::ReadOnly); }},
      {2, [&] { addBuffer(BufferKind::Push, Sharing::ReadOnly, constantShape()); }},
      {5, [&] { Add(Result, Sharing::Owned); }},
      {when(Irregularity > 0, 4), [&] { Add(Result, Sharing::Accumulated); }},
  });
}

void Generator::addScalar() {
  const std::string Name = uniqueName(ParamNames);
  Variable Draft(Name, anyType(), VariableKind::Scalar);
  if (!Draft.Ty.isVector() && R.percent(30))
    Draft.Init = literal(Draft.Ty);
  if (!Draft.Init || R.percent(50))
    Made.Inputs.push_back({Name, randomSource(Draft.Ty, 1, R)});
  Here.Uniform.push_back(B.declare(Draft));
  Params.insert(Params.begin() + R.below(Params.size() + 1), Here.Uniform.back());
}

/// About one invocation for each element of the main result. Empty leaves it to the element count.
ExprList Generator::grid(const Buffer *Main) {
  if (Main->Shape.empty() || R.percent(Main->rank() == 1 ? 55 : 15))
    return {};
  if (R.percent(10))
    return {B.length(Main)};
  ExprList Extents(llvm::reverse(Main->Shape));
  for (const Expr *&Extent : Extents)
    Extent = R.choose<const Expr *>({
        {Irregularity > 0 ? 12U : 100U, [&] { return Extent; }},
        {when(!isa<LiteralExpr>(Extent), 2),
         [&] { return B.op(Op::Add, Extent, B.u32(R.between(1, 3))); }},
        {when(!isa<LiteralExpr>(Extent), 1), [&] { return B.op(Op::Div, Extent, B.u32(2)); }},
        {1, [&] { return B.u32(R.between(0, 9)); }},
    });
  return Extents;
}

Dim3 Generator::workgroup(size_t Rank) {
  Dim3 Size = {1, 1, 1};
  for (size_t Axis = 0; Axis < Rank; ++Axis)
    Size[Axis] = Rank == 1 ? R.pick({1, 2, 3, 4, 5, 7, 8, 12, 32, 64}) : R.between(1, 4);
  return Size;
}

const Expr *Generator::idsInside(const Buffer *Limit) {
  const unsigned Indices = Limit->rank() == Axes ? Axes : 1;
  const Expr *All = nullptr;
  for (unsigned Axis = 0; Axis < Indices; ++Axis) {
    const Expr *Id = globalId(Axis);
    const Expr *Extent = extentOf(Limit, Indices - 1 - Axis, Indices);
    const Expr *Test = R.percent(85) ? B.op(Op::Lt, Id, Extent) : compare(Id, Extent);
    All = All ? B.op(R.pick({Op::LogicalAnd, Op::And}), All, Test) : Test;
  }
  return arbitrary(All);
}

void Generator::kernelBody() {
  const bool NamesIds = R.percent(70);
  for (unsigned Axis = 0; NamesIds && Axis < Axes; ++Axis)
    arbitrary([&] {
      Here.Ids.push_back(
          B.let(Axis == 0 ? "i" : randomName(R), B.builtin(Builtin::GlobalId, Axis)));
    });
  if (HasLists)
    Here.Appends = B.var("appends", B.u32(0));
  const SmallVector<Memory, 4> Parameters = Here.Memories;
  const auto Work = [&] {
    statements(R.between(0, 2));
    if (Here.MayBarrier && R.percent(70))
      declareTile();
    for (const Memory &Each : Parameters)
      if (Each.Use != Sharing::ReadOnly && R.percent(80))
        arbitrary([&] { write(Each); });
    if (HasLists)
      arbitrary([&] { append(); });
    statements(R.between(1, IsElementwise ? 2 : 6));
  };
  const Buffer *Limit = R.pick(Parameters).Target;
  R.choose({
      {IsElementwise ? 2U : 8U, Work},
      {1,
       [&] {
         arbitrary([&] { B.ifThen(B.op(Op::Not, idsInside(Limit)), [&] { B.ret(); }); });
         Work();
       }},
      {IsElementwise ? 2U : 1U,
       [&] {
         diverge();
         const Expr *Guard = idsInside(Limit);
         arbitrary([&] { B.ifElse(Guard, scope(Work)); });
       }},
  });
}

Block Generator::freeForm() {
  IsElementwise = R.percent(40);
  Irregularity = IsElementwise ? R.pick({0, 0, 10, 25}) : 60;
  StatementsLeft = IsElementwise ? 4 : 12;
  FunctionsLeft = R.between(0, IsElementwise ? 1 : 3);
  UsesOrderings = R.percent(15);
  UsesIntrinsics = R.percent(IsElementwise ? 10 : 40);

  const ExprList MainShape = shape();
  addBuffer(R.pick({BufferKind::Out, BufferKind::InOut}), Sharing::Owned, MainShape);
  const auto *Main = cast<Buffer>(Params[0]);
  addBuffer(BufferKind::In, Sharing::ReadOnly, R.percent(Irregularity) ? shape() : MainShape);
  for (int Count = R.between(0, 3); Count > 0; --Count)
    addAnyBuffer(MainShape);
  for (int Count = R.between(0, 3); Count > 0; --Count)
    addScalar();
  for (int Count = HasLists ? R.between(1, 2) : 0; Count > 0; --Count)
    addList();
  Here.Readable = Here.Uniform;

  Grid = grid(Main);
  Axes = std::max<size_t>(Grid.size(), 1);
  if (R.percent(IsElementwise ? 25 : 60)) {
    const unsigned Rank = R.percent(80) ? Axes : R.between(1, 3);
    Workgroup = workgroup(Rank);
    Axes = std::max(Axes, Rank);
  }
  Here.MayBarrier = Workgroup && !IsElementwise;
  UsesSubgroups = Here.MayBarrier && R.percent(40);
  return scope([&] { kernelBody(); });
}

Sample Generator::run() {
  Kernel Draft;
  Draft.Name = "k";
  FunctionNames.insert(Draft.Name);
  chooseTypes();
  Draft.Body = !IsShort && !HasLists && R.percent(40) ? pattern() : freeForm();

  const SmallVector<const Variable *> Sizes = sizesOf(Params);
  Draft.Params = Params;
  Draft.Sizes = Sizes;
  Draft.Grid = Grid;
  Draft.Workgroup = Workgroup;
  Draft.FastMath = FastMath;
  Made.Program.Kernels = {B.finish(Draft)};
  return std::move(Made);
}

Sample generate(uint64_t Seed, bool IsShort, Context &Ctx) {
  return Generator(Seed, IsShort, Ctx).run();
}

} // namespace vyre::fuzz
