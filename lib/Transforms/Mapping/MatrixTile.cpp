#include "MatrixTile.h"

#include "Teams.h"

#include "llvm/ADT/STLExtras.h"

#include "vyre/Plan/ElementCount.h"

namespace vyre {

/// The two factors, if the loop does nothing but add their product to its one variable.
static std::optional<std::array<const Variable *, 2>> findFactors(const Contraction &Found) {
  if (Found.Carried.size() != 1 || Found.Operands.size() != 2 || Found.Step.empty() ||
      !isa<AssignStmt>(Found.Step.back()) ||
      !llvm::all_of(Found.Step.drop_back(), llvm::IsaPred<LetStmt>))
    return std::nullopt;
  const auto Resolve = [&](const Expr *E) {
    for (const Stmt *S : llvm::reverse(Found.Step.drop_back()))
      E = declaredBy(S) == asVariable(E) ? S->operand(0) : E;
    return E;
  };
  const Variable *Sum = Found.Carried[0];
  const Expr *Update = Resolve(Found.Step.back()->operand(0));
  const Expr *Product =
      asOp(Update, Op::Fma) && asVariable(Update->operand(2)) == Sum ? Update : nullptr;
  for (const size_t Side : {0, 1}) {
    if (!asOp(Update, Op::Add) || asVariable(Update->operand(Side)) != Sum)
      continue;
    const Expr *Term = Resolve(Update->operand(1 - Side));
    // Fast math may keep the digits that a narrow product rounds away.
    const bool IsWidened =
        isa<CastExpr>(Term) && Term->type().isFloat() && Term->operand(0)->type().isFloat();
    Product = asOp(IsWidened ? Resolve(Term->operand(0)) : Term, Op::Mul);
  }
  if (!Product || cast<AssignStmt>(Found.Step.back())->variable() != Sum)
    return std::nullopt;
  return std::array{asVariable(Resolve(Product->operand(0))),
                    asVariable(Resolve(Product->operand(1)))};
}

std::variant<MatrixProduct, std::string>
findMatrixProduct(const Kernel &K, const Contraction &Found, const Target &Device) {
  const auto Named = findFactors(Found);
  if (!Named || !llvm::is_contained(*Named, Found.Operands[0].Named) ||
      !llvm::is_contained(*Named, Found.Operands[1].Named))
    return "it does more than add up products";
  const Type Sum = Found.Carried[0]->Ty;
  if (Sum.isFloat() && !K.FastMath)
    return "they would change how the sum is rounded; allow that with '@fast_math'";

  MatrixProduct Product;
  for (auto [Factor, Operand] : llvm::zip(Product.Factors, Found.Operands)) {
    Factor = Found.resolve(Operand.Value);
    if (isa<CastExpr>(Factor) && Factor->type() == Sum &&
        Factor->operand(0)->type().isFloat() == Sum.isFloat())
      Factor = Factor->operand(0);
  }
  const Type Narrow = Product.Factors[0]->type();
  const MatrixShape *Best = nullptr;
  for (const MatrixShape &Shape : Device.MatrixShapes)
    if (Shape.Operand == Narrow && (Narrow != Type::BF16 || Device.has(Feature::BFloat16Matrix)) &&
        Shape.Accumulator == Sum && Narrow.bytes() <= 2 &&
        (!Best || Shape.M * Shape.N * Shape.K > Best->M * Best->N * Best->K))
      Best = &Shape;
  if (!Best || Product.Factors[1]->type() != Narrow || !Device.has(Feature::CooperativeMatrix) ||
      Device.SubgroupSize == 0)
    return compose("the target has none that sums products of {} and {} in {}", Narrow,
                   Product.Factors[1]->type(), Sum);
  Product.Shape = *Best;
  return Product;
}

namespace {

/// Slices are kept as they lie in memory, in vectors of four words.
constexpr uint32_t RunBytes = 16;

class MatrixTile : public ContractionTile {
public:
  MatrixTile(const Kernel *K, Contraction &Found, const MatrixProduct &Product, TileSize Size,
             std::array<uint32_t, 2> Share, unsigned VectorLength, PassContext &Context)
      : ContractionTile(K, Found, Size, VectorLength > 1, Context), Product(Product),
        VectorLength(std::max(VectorLength, VectorLanes)), Shape(Product.Shape), Share(Share),
        Subgroup(Context.Device.SubgroupSize), PerRun(RunBytes / Shape.Operand.bytes()) {
    StopsAtLastPass = false;
  }

private:
  uint32_t matrixExtent(unsigned Axis) const { return Axis == 0 ? Shape.N : Shape.M; }
  uint32_t matricesAlong(unsigned Axis) const { return Share[Axis] / matrixExtent(Axis); }

  /// In vectors. One more in each line puts the lines of a matrix into different banks.
  uint32_t pitchOf(const ContractionOperand &Operand) const {
    return (Operand.RunsAlongLoop ? Size.Depth : Size.Extents[Operand.Axis]) / PerRun + 1;
  }
  uint32_t vectorsOf(const ContractionOperand &Operand) const {
    return (Operand.RunsAlongLoop ? Size.Extents[Operand.Axis] : Size.Depth) * pitchOf(Operand);
  }
  Formula vectorAt(const ContractionOperand &Operand, Formula Half, Formula Own,
                   Formula Pass) const {
    const auto [Line, Along] = Operand.RunsAlongLoop ? std::pair(Own, Pass) : std::pair(Pass, Own);
    return Half * vectorsOf(Operand) + Line * pitchOf(Operand) + Along / PerRun;
  }

  const Buffer *appendMatrix(StringRef Name, Type Element, uint32_t Rows, uint32_t Columns) {
    const ExprList Extents = {B.u32(Rows), B.u32(Columns)};
    const Buffer *Matrix = B.declare(Buffer(Name, Element, BufferKind::Local, Extents, B.loc()));
    B.allocate(Matrix);
    return Matrix;
  }

  void appendStart() override {
    Editor.SubgroupSize = Subgroup;
    for (const ContractionOperand &Operand : Found.Operands)
      Slices.push_back(appendScratch(compose("{}_slices", Operand.Named->Name),
                                     {Type::U32, VectorLanes}, Size.Buffers * vectorsOf(Operand),
                                     B));
    Thread = B.builtin(Builtin::LocalId);
    const Formula Own(B, Builtin::SubgroupId);
    const uint32_t Across = Size.Extents[0] / Share[0];
    Corner = {(Own % Across * Share[0]).named("corner_x"),
              (Own / Across * Share[1]).named("corner_y")};
    for (uint32_t Index = 0; Index < matricesAlong(0) * matricesAlong(1); ++Index)
      Sums.push_back(appendMatrix("sums", Shape.Accumulator, Shape.M, Shape.N));
  }

  uint32_t runLength(size_t) const override { return PerRun; }

  /// The bytes of some narrow values, as words.
  ExprList pack(ArrayRef<const Expr *> Values) {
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

  bool appendVector(Run &Next, unsigned Lane) {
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
    ++Bundles.Vectors;
    return true;
  }

  /// Past the last pass, zeros add nothing.
  void appendRun(Run &Next) override {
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

  void appendCommit(const Run &Fetched, Formula Half) override {
    ExprList Words;
    for (const Variable *Held : Fetched.Values)
      Words.push_back(B.ref(Held));
    B.store(Access::unchecked(Slices[Fetched.Operand]),
            {vectorAt(Found.Operands[Fetched.Operand], Half, Fetched.Own, Fetched.Pass)},
            B.vector({Type::U32, VectorLanes}, Words));
  }

  void appendSlice(Formula, Formula Half, const Expr *) override {
    for (uint32_t Pass = 0; Pass < Size.Depth; Pass += Shape.K) {
      std::array<SmallVector<const Buffer *>, 2> Factors;
      for (auto [Operand, Slice] : llvm::zip(Found.Operands, Slices)) {
        const bool IsLeft = Operand.Axis == 1;
        for (uint32_t Own = 0; Own < Share[Operand.Axis]; Own += matrixExtent(Operand.Axis)) {
          const Buffer *Factor =
              appendMatrix(Operand.Named->Name, Shape.Operand, IsLeft ? Shape.M : Shape.K,
                           IsLeft ? Shape.K : Shape.N);
          const Formula Start =
              vectorAt(Operand, Half, Formula(B, Corner[Operand.Axis]), Formula::of(B, 0));
          const Formula Offset =
              vectorAt(Operand, Formula::of(B, 0), Formula::of(B, Own), Formula::of(B, Pass));
          B.intrinsic(Intrinsic::MatrixLoad,
                      {B.ref(Factor), B.ref(Slice), Start + Offset, B.u32(pitchOf(Operand)),
                       B.boolean(IsLeft != Operand.RunsAlongLoop)});
          Factors[Operand.Axis].push_back(Factor);
        }
      }
      for (auto [Index, Sum] : llvm::enumerate(Sums))
        B.intrinsic(Intrinsic::MatrixMultiplyAdd,
                    {B.ref(Sum), B.ref(Factors[1][Index / matricesAlong(0)]),
                     B.ref(Factors[0][Index % matricesAlong(0)])});
    }
  }

  /// No invocation knows which elements of a matrix it holds, so the sums pass through Shared
  /// memory.
  void appendEnd() override {
    const uint32_t Elements = Shape.M * Shape.N;
    const Buffer *Results =
        appendScratch("results", Shape.Accumulator, Size.Invocations / Subgroup * Elements, B);
    const Formula Own = (Formula(B, Builtin::SubgroupId) * Elements).named("own_results");
    appendLoop("matrix", Formula::of(B, 0), Sums.size(), 1, B, [&](Formula Which) {
      for (auto [Index, Sum] : llvm::enumerate(Sums))
        B.ifThen(Which.equals(Index), [&, Sum = Sum] {
          B.intrinsic(Intrinsic::MatrixStore, {B.ref(Results), B.ref(Sum), Own, B.u32(Shape.N)});
        });
      B.barrier();
      SmallVector<Pack> Packs;
      for (uint32_t First = 0; First < Elements / VectorLanes; First += Subgroup) {
        const Formula Vector = Formula(B, Builtin::LaneId) + First;
        const uint32_t InRow = Shape.N / VectorLanes;
        const Formula X = (Formula(B, Corner[0]) / VectorLanes + Which % matricesAlong(0) * InRow +
                           Vector % InRow) *
                          VectorLanes;
        const Formula Y =
            Formula(B, Corner[1]) + Which / matricesAlong(0) * Shape.M + Vector / InRow;
        Packs.push_back(finishPack(X, Y, [&](unsigned Lane, size_t, const Expr *Initial) {
          return B.op(Op::Add, Initial,
                      B.load(Access::unchecked(Results), {Own + Vector * VectorLanes + Lane}));
        }));
      }
      appendPacks(Packs);
      B.barrier();
    });
  }

  const MatrixProduct &Product;
  /// The elements that are fetched as one.
  unsigned VectorLength;
  MatrixShape Shape;
  std::array<uint32_t, 2> Share;
  uint32_t Subgroup;
  uint32_t PerRun;
  std::array<const Expr *, 2> Corner = {};
  SmallVector<const Buffer *, 2> Slices;
  SmallVector<const Buffer *> Sums;
};

} // namespace

std::optional<Candidate> tileInMatrices(const Kernel *K, Contraction &Found,
                                        const MatrixProduct &Product, TileSize Size,
                                        std::array<uint32_t, 2> Share, unsigned VectorLength,
                                        PassContext &Context) {
  const MatrixShape &Shape = Product.Shape;
  const uint32_t Subgroup = Context.Device.SubgroupSize;
  const uint32_t PerRun = RunBytes / Shape.Operand.bytes();
  // Each matrix starts on a vector, and its elements share out evenly.
  const auto Divides = [](uint32_t Part, uint32_t Whole) { return Whole % Part == 0; };
  if (!Divides(Shape.N, Share[0]) || !Divides(Shape.M, Share[1]) || !Divides(Shape.K, Size.Depth) ||
      !Divides(Subgroup * VectorLanes, Shape.M * Shape.N) ||
      llvm::any_of(Found.Operands, [&](const ContractionOperand &Operand) {
        return !Divides(PerRun, Operand.RunsAlongLoop ? Shape.K
                                : Operand.Axis == 0   ? Shape.N
                                                      : Shape.M);
      }))
    return std::nullopt;
  Size.Invocations = Size.Extents[0] / Share[0] * (Size.Extents[1] / Share[1]) * Subgroup;
  return MatrixTile(K, Found, Product, Size, Share, VectorLength, Context).run();
}

} // namespace vyre
