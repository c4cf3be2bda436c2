#include "MatrixTile.h"

#include "Lower/GroupReduction.h"
#include "Utils/SharedMemory.h"

#include "vyre/Plan/ElementCount.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

/// Slices are kept in vectors of four words.
constexpr uint32_t RunBytes = 16;

bool MatrixTiling::divides(const Contraction &Found, uint32_t Subgroup) const {
  const MatrixShape &Shape = Product.Shape;
  const auto StartsOnVectors = [&](const ContractionOperand &Operand) {
    const uint32_t Own = Operand.Axis == 0 ? Shape.N : Shape.M;
    return (Operand.RunsAlongLoop ? Shape.K : Own) * Shape.Operand.bytes() % RunBytes == 0;
  };
  return Share[0] % Shape.N == 0 && Share[1] % Shape.M == 0 && Size.Depth % Shape.K == 0 &&
         Shape.M * Shape.N % (Subgroup * VectorLanes) == 0 &&
         llvm::all_of(Found.Operands, StartsOnVectors);
}

MatrixTile::MatrixTile(const Kernel *K, Contraction &Found, const MatrixTiling &Tiling,
                       PassContext &Context)
    : ContractionTile(K, Found, Tiling.Size, Tiling.VectorLength > 1, Context),
      Shape(Tiling.Product.Shape), Share(Tiling.Share), Subgroup(Context.Device.SubgroupSize),
      Product(Tiling.Product), VectorLength(std::max(Tiling.VectorLength, VectorLanes)),
      PerRun(RunBytes / Shape.Operand.bytes()) {
  Size.Invocations = Size.Extents[0] / Share[0] * (Size.Extents[1] / Share[1]) * Subgroup;
  StopsAtLastPass = false;
  Editor.SubgroupSize = Subgroup;
  Thread = B.builtin(Builtin::LocalId);
}

/// In vectors. One more in each line puts the lines of a matrix into different banks.
uint32_t MatrixTile::pitchOf(size_t Operand) const {
  const ContractionOperand &Of = Found.Operands[Operand];
  return (Of.RunsAlongLoop ? Size.Depth : Size.Extents[Of.Axis]) / PerRun + 1;
}

uint32_t MatrixTile::vectorsOf(size_t Operand) const {
  const ContractionOperand &Of = Found.Operands[Operand];
  return (Of.RunsAlongLoop ? Size.Extents[Of.Axis] : Size.Depth) * pitchOf(Operand);
}

Formula MatrixTile::vectorAt(size_t Operand, Formula Half, Formula Own, Formula Pass) const {
  const auto [Line, Along] =
      Found.Operands[Operand].RunsAlongLoop ? std::pair(Own, Pass) : std::pair(Pass, Own);
  return Half * vectorsOf(Operand) + Line * pitchOf(Operand) + Along / PerRun;
}

const Buffer *MatrixTile::appendMatrix(StringRef Name, Type Element, uint32_t Rows,
                                       uint32_t Columns) {
  const ExprList Extents = {B.u32(Rows), B.u32(Columns)};
  const Buffer *Matrix = B.declare(Buffer(Name, Element, BufferKind::Local, Extents, B.loc()));
  B.allocate(Matrix);
  return Matrix;
}

void MatrixTile::appendSharedSlices() {
  for (const size_t Operand : {0, 1})
    Slices[Operand] = appendScratch(compose("{}_slices", Found.Operands[Operand].Named->Name),
                                    {Type::U32, VectorLanes}, Size.Buffers * vectorsOf(Operand), B);
}

void MatrixTile::appendSums() {
  const Formula Own(B, Builtin::SubgroupId);
  const uint32_t Across = Size.Extents[0] / Share[0];
  Corner = {(Own % Across * Share[0]).named("corner_x"),
            (Own / Across * Share[1]).named("corner_y")};
  for (uint32_t Index = 0; Index < matricesAlong(0) * matricesAlong(1); ++Index)
    Sums.push_back(appendMatrix("sums", Shape.Accumulator, Shape.M, Shape.N));
}

void MatrixTile::appendStart() {
  appendSharedSlices();
  appendSums();
}

/// The bytes of some narrow values, as words.
ExprList MatrixTile::pack(ArrayRef<const Expr *> Values) {
  const unsigned Bits = Shape.Operand.bits();
  ExprList Words(Values.size() * Bits / 32);
  for (auto [Lane, Value] : llvm::enumerate(Values)) {
    const Formula Placed =
        Formula(B, B.bitcast(Type::integer(Bits, /*IsSigned=*/false), Value)).as(Type::U32)
        << Lane * Bits % 32;
    const Expr *&Word = Words[Lane * Bits / 32];
    Word = Word ? Placed | Word : Placed;
  }
  return Words;
}

/// Where a factor is a plain load, fetches the aligned vector that starts at a lane of a run.
bool MatrixTile::appendVector(Run &Next, unsigned Lane) {
  const auto *Load = dyn_cast<LoadExpr>(Product.Factors[Next.Operand]);
  if (!Load ||
      llvm::any_of(Load->indices(), [](const Expr *Index) { return Index->type() != Type::U32; }))
    return false;
  std::array<const Expr *, 2> Neighbours = {};
  const Block Lets = B.block([&] {
    for (const unsigned Step : {0, 1})
      Neighbours[Step] = appendElement(Next, Lane + Step, Load);
  });
  const Buffer *Memory = Load->access().Target;
  const size_t Rank = Load->indices().size();
  Known.learn(Lets);
  for (size_t Axis = 0; Axis < Rank; ++Axis)
    if (Known.of(Neighbours[1]->operand(Axis)) - Known.of(Neighbours[0]->operand(Axis)) !=
        (Axis + 1 == Rank ? 1 : 0))
      return false;
  Alignment Tried = Needs;
  const bool AlongLoop = Found.Operands[Next.Operand].RunsAlongLoop;
  if (!Tried.require(Known.of(Neighbours[0]->operands().back()), Known, VectorLength) ||
      !Tried.require(Known.ofHost(Rank == 1 ? lengthOf(Memory, B) : Memory->Shape.back()), Known,
                     VectorLength) ||
      (AlongLoop && !Tried.require(Found.Length, Found.Open.Known, VectorLength)))
    return false;
  Needs = Tried;

  B.append(Lets);
  Formula IsInside = passOf(Next, Lane) < AllPasses;
  Formula Position = Formula::of(B, 0);
  for (auto [Axis, Index] : llvm::enumerate(Neighbours[0]->operands())) {
    const Expr *Extent = Rank == 1 ? lengthOf(Memory, B) : Editor.extentOf(Memory, Axis);
    IsInside = IsInside & (Formula(B, Index) < Extent);
    Position = Position * Extent + Index;
  }
  const Expr *Vector = B.load(Access::unchecked(Memory, VectorLength), {Position / VectorLength});
  B.ifThen(IsInside, [&] {
    const Expr *Loaded = B.once("vector", Vector);
    ExprList Lanes;
    for (unsigned Index = 0; Index < Vector->type().lanes(); ++Index)
      Lanes.push_back(B.lane(Loaded, Index));
    for (const Expr *Word : VectorLength > VectorLanes ? Lanes : pack(Lanes))
      B.assign(hold(Next, Type::U32), Word);
  });
  ++Vectorizer.Vectors;
  return true;
}

/// Past the last pass, zeros add nothing.
void MatrixTile::appendRun(Run &Next) {
  for (unsigned First = 0; First < PerRun; First += VectorLength) {
    if (IsWide && appendVector(Next, First))
      continue;
    ExprList Values;
    for (unsigned Lane = First; Lane < First + VectorLength; ++Lane)
      Values.push_back((passOf(Next, Lane) < AllPasses)
                           .select(appendElement(Next, Lane, Product.Factors[Next.Operand]),
                                   B.constant(Shape.Operand, 0)));
    for (const Expr *Word : pack(Values))
      B.assign(hold(Next, Type::U32), Word);
  }
}

void MatrixTile::appendCommit(const Run &Fetched, Formula Half) {
  ExprList Words;
  for (const Variable *Held : Fetched.Values)
    Words.push_back(B.ref(Held));
  B.store(Access::unchecked(Slices[Fetched.Operand]),
          {vectorAt(Fetched.Operand, Half, Fetched.Own, Fetched.Pass)},
          B.vector({Type::U32, VectorLanes}, Words));
}

const Buffer *MatrixTile::appendFactor(size_t Operand) {
  const bool IsLeft = Found.Operands[Operand].Axis == 1;
  return appendMatrix(Found.Operands[Operand].Named->Name, Shape.Operand,
                      IsLeft ? Shape.M : Shape.K, IsLeft ? Shape.K : Shape.N);
}

const Buffer *MatrixTile::appendFactor(size_t Operand, Formula Vector) {
  const ContractionOperand &Of = Found.Operands[Operand];
  const Buffer *Factor = appendFactor(Operand);
  B.intrinsic(Intrinsic::MatrixLoad,
              {B.ref(Factor), B.ref(Slices[Operand]), Vector, B.u32(pitchOf(Operand)),
               B.boolean((Of.Axis == 1) != Of.RunsAlongLoop)});
  return Factor;
}

void MatrixTile::appendProducts(const Factors &Both) {
  for (auto [Index, Sum] : llvm::enumerate(Sums))
    B.intrinsic(Intrinsic::MatrixMultiplyAdd, {B.ref(Sum), B.ref(Both[1][Index / matricesAlong(0)]),
                                               B.ref(Both[0][Index % matricesAlong(0)])});
}

void MatrixTile::appendSlice(Formula, Formula Half, const Expr *) {
  const Formula Zero = Formula::of(B, 0);
  for (uint32_t Pass = 0; Pass < Size.Depth; Pass += Shape.K) {
    Factors Both;
    for (const size_t Operand : {0, 1}) {
      const unsigned Axis = Found.Operands[Operand].Axis;
      const Formula Start = vectorAt(Operand, Half, Formula(B, Corner[Axis]), Zero);
      for (uint32_t Own = 0; Own < Share[Axis]; Own += matrixExtent(Axis))
        Both[Axis].push_back(appendFactor(
            Operand, Start + vectorAt(Operand, Zero, Formula::of(B, Own), Formula::of(B, Pass))));
    }
    appendProducts(Both);
  }
}

/// No invocation knows which elements of a matrix it holds, so the sums pass through Shared memory,
/// a band of neighbouring matrices at a time. A wide band makes long stores, and takes registers.
void MatrixTile::appendResults(uint32_t InBand) {
  const uint32_t InRow = InBand * Shape.N / VectorLanes;
  const uint32_t Pitch = InRow + (InBand > 1 ? 1 : 0);
  const Buffer *Results = appendScratch("results", Shape.Accumulator.withLanes(VectorLanes),
                                        Size.Invocations / Subgroup * Shape.M * Pitch, B);
  const Formula Own = (Formula(B, Builtin::SubgroupId) * (Shape.M * Pitch)).named("own_results");
  appendLoop("matrix", Formula::of(B, 0), Sums.size(), InBand, B, [&](Formula Which) {
    for (uint32_t First = 0; First < Sums.size(); First += InBand)
      B.ifThen(Which.equals(First), [&] {
        for (uint32_t Next = 0; Next < InBand; ++Next)
          B.intrinsic(Intrinsic::MatrixStore, {B.ref(Results), B.ref(Sums[First + Next]),
                                               Own + Next * Shape.N / VectorLanes, B.u32(Pitch)});
      });
    const Formula Left = (Formula(B, Corner[0]) + Which % matricesAlong(0) * Shape.N) / VectorLanes;
    const Formula Top = Formula(B, Corner[1]) + Which / matricesAlong(0) * Shape.M;
    SmallVector<Lane> Packs;
    for (uint32_t First = 0; First < Shape.M * InRow; First += Subgroup) {
      const Formula Vector = Formula(B, Builtin::LaneId) + First;
      const Expr *Four =
          B.once("four_sums", B.load(Access::unchecked(Results),
                                     {Own + Vector / InRow * Pitch + Vector % InRow}));
      const Formula X = (Left + Vector % InRow).named("x");
      const Formula Y = (Top + Vector / InRow).named("y");
      Packs.push_back(
          finishPack(X * VectorLanes, Y, [&](unsigned Lane, size_t, const Expr *Initial) {
            return B.op(Op::Add, Initial, B.lane(Four, Lane));
          }));
    }
    appendPacks(Packs);
  });
}

} // namespace vyre
