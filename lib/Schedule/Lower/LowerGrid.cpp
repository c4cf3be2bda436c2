// Binds the axes of the grid to threads. Each thread takes a register tile of invocations, and the
// tiles are numbered through all axes, so short rows leave no thread idle.
//   axis x: threads 256, vector 4    axis y: unroll 2
//   grid(w / 4 * ceil(h / 2)):  x = id % (w / 4) * 4 + 0..4,  y = id / (w / 4) * 2 + 0..2

#include "Cleanup/Canonicalize.h"
#include "Cleanup/RangeFolder.h"
#include "Lower/Lowering.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace vyre {

/// `Tiles` and the result are in the order of the mapping.
SmallVector<Formula> Lowering::appendPositions(ArrayRef<const Expr *> Tiles, Formula &IsActive) {
  const uint32_t Threads = Plan.workgroupSize();
  const uint32_t PerGroup = Threads / Plan.teamSize();
  const bool IsLinear = !Nest.Open.KeepsGrid;
  SmallVector<Formula> Positions;
  // The passes for atomics choose the workgroup.
  if (!IsLinear && !Teams) {
    Editor.Grid.assign(Tiles.begin(), Tiles.end());
    for (unsigned Axis = 0; Axis < Tiles.size(); ++Axis)
      Positions.push_back({B, B.ref(B.let("tile", B.builtin(Builtin::GlobalId, Axis)))});
    return Positions;
  }

  Formula All = Formula::of(B, 1);
  for (const Expr *Count : IsLinear ? Tiles : Tiles.take_front())
    All = All * Count;
  Editor.Workgroup = {Threads, 1, 1};
  Formula Index(B, Builtin::GlobalId);
  Formula Launched = All;
  if (Teams) {
    const Formula Thread = Workgroup.emplace(Editor, Context.Device, B).thread();
    const bool TeamFirst = Plan.teamComesFirst();
    Member = (TeamFirst ? Thread % Plan.teamSize() : Thread / PerGroup).named("member");
    Row = (TeamFirst ? Thread / Plan.teamSize() : Thread % PerGroup).named("row");
    Index = Formula(B, Builtin::GroupId) * PerGroup + Row;
    Launched = All.dividedRoundingUp(PerGroup) * Threads;
  }
  if (Teams || Tiles.size() > 1)
    Nest.Open.require({Launched <= INT32_MAX});
  Editor.Grid = {Editor.derive("threads", Launched)};
  Index = {B, B.ref(B.let("tile", Index))};
  if (!Teams || PerGroup > 1)
    IsActive = (Index < Editor.derive("tiles", All)).named("is_active");

  for (const Expr *Count : IsLinear ? Tiles.drop_back() : ArrayRef<const Expr *>()) {
    const Formula Above = divide(Index, Count);
    Positions.push_back({B, B.ref(B.let("tile", Index - Above * Count))});
    Index = {B, B.ref(B.let("tile", Above))};
  }
  Positions.push_back(Index);
  for (unsigned Axis = 1; !IsLinear && Axis < Tiles.size(); ++Axis) {
    Editor.Grid.push_back(Tiles[Axis]);
    Positions.push_back({B, B.ref(B.let("tile", B.builtin(Builtin::GroupId, Axis)))});
  }
  return Positions;
}

/// Neighbours, so that they can share what they load.
Lowering::Places Lowering::adjacentPlaces(size_t Axis, Formula Position) {
  const Expr *Extent = Nest.Axes[Axis].Extent;
  const uint32_t Count = Plan.Axes[Axis].Vector * Plan.Axes[Axis].Unroll;
  const bool IsWhole = isMultiple(Extent, Count);
  Places All;
  for (uint32_t Index = 0; Index < Count; ++Index) {
    const Formula Id = Position * Count + Index;
    All.emplace_back(Id, IsWhole || Index == 0 ? nullptr : static_cast<const Expr *>(Id < Extent));
  }
  return All;
}

/// Copies under one guard follow each other, so that their stores can be joined.
Lowering::Copies Lowering::copiesAt(ArrayRef<Places> ByAxis, const Expr *Guard) {
  Copies All = {{CopyCloner(B), Guard}};
  for (const size_t Axis : llvm::reverse(Plan.Order)) {
    if (Axis >= Plan.GridAxes)
      continue;
    const GridAxis &Named = Nest.Open.Grid[Axis];
    const auto Ids = llvm::map_to_vector(
        ByAxis[Axis], [&](const auto &Place) { return transparent(Named.Name, Place.first); });
    Copies Product;
    for (const Copy &Outer : All)
      for (auto [Id, Place] : llvm::zip(Ids, ByAxis[Axis])) {
        Product.push_back({Outer.Clone, both(Outer.Guard, Place.second)});
        Product.back().Clone.substitute(Named.Id, Id);
      }
    All = std::move(Product);
  }
  llvm::MapVector<const Expr *, SmallVector<const Copy *>> ByGuard;
  for (const Copy &Each : All)
    ByGuard[Each.Guard].push_back(&Each);
  Copies Sorted;
  for (const auto &[Shared, Group] : ByGuard)
    for (const Copy *Each : Group)
      Sorted.push_back(*Each);
  return Sorted;
}

/// Whether an index clamps or wraps an id, as a stencil does at its edges.
bool Lowering::clampsIds() {
  bool Found = false;
  forEachExpr(Nest.Open.Body, [&](const Expr *E) {
    const auto *Operation = dyn_cast<OpExpr>(E);
    if (Found || !Operation || !E->type().isInteger() || E->has(Effect::ReadsMemory) ||
        !llvm::is_contained({Op::Min, Op::Max, Op::Clamp, Op::Rem, Op::Select}, Operation->op()))
      return;
    const Polynomial Form = Nest.Known.of(E);
    Found = Nest.isSteady(Form) && !Nest.Known.isFixed(Form, [](const Variable *) { return true; });
  });
  return Found;
}

/// Only the rim of a tile can touch an edge. Once the other tests are folded, the indices are
/// affine and the copies share their loads.
void Lowering::appendTile(ArrayRef<Places> ByAxis, ArrayRef<Formula> Positions,
                          ArrayRef<const Expr *> Tiles) {
  Copies Rows;
  const Block Ids = B.block([&] { Rows = copiesAt(ByAxis, nullptr); });
  B.append(Ids);
  if (Tiles.empty() || Rows.size() == 1 || !Nest.Loops.empty() || !clampsIds())
    return appendBlock(Nest.Open.Body, Rows, /*InTeam=*/false);

  SmallVector<Lane> Lanes = lanesOf(Nest.Open.Body, Rows);
  Block Model = B.block([&] {
    B.append(Ids);
    for (const Lane &Each : Lanes)
      B.ifElse(Each.Guard ? Each.Guard : B.boolean(true), Each.Body);
  });
  for (auto [Position, Count] : llvm::zip(Positions, Tiles))
    Model = B.block([&, Id = asVariable(Position), Count = Count] {
      B.forLoop(Id, B.u32(0), Count, B.u32(1), Model);
    });
  // Signed arithmetic on an id must not wrap.
  Formula Small = Formula::truth(B, true);
  for (const GridAxis &Each : Nest.Open.Grid)
    if (const Formula Test = Formula(B, Each.Extent) <= (1U << 30); Nest.Open.require({Test}))
      Small = Small & Test;
  RangeFolder Folder(*Editor.finish(Model), Small, B);
  for (Lane &Each : Lanes)
    Each.Body = canonicalize(Folder.rewrite(Each.Body), B);
  Vectorizer.append(Lanes, {}, /*KeepsDeclarations=*/true);
}

void Lowering::appendGrid() {
  // The vectors of a thread lie far apart along the first axis, so that neighbouring threads stay
  // next to each other. What fills no vector goes to further threads, one element to each.
  const size_t First = Plan.firstGridAxis();
  const AxisSchedule &Along = Plan.Axes[First];
  const Formula Extent(B, Nest.Axes[First].Extent);
  const bool IsWhole = isMultiple(Extent, Along.Vector);
  const bool HasRest = !IsWhole && !Teams;
  const Formula Vectors(B, Editor.derive("vectors", HasRest || IsWhole
                                                        ? Extent / Along.Vector
                                                        : Extent.dividedRoundingUp(Along.Vector)));
  // Each of them should start on a line of memory.
  const uint32_t Line = Plan.GridAxes == 1 && Along.Unroll > 1 && !asInteger(Extent) ? 32 : 1;
  const Formula Spread = Vectors.dividedRoundingUp(Along.Unroll * Line) * Line;
  const Formula Apart(B, Editor.derive("apart", Line > 1 ? Spread.atMost(Vectors) : Spread));

  const auto Axes = llvm::to_vector(
      llvm::make_filter_range(Plan.Order, [&](size_t Axis) { return Axis < Plan.GridAxes; }));
  ExprList Tiles = {Editor.derive("tiles", HasRest ? Apart + Extent % Along.Vector : Apart)};
  // Likewise the rows of a stencil that fill no tile: under guards, copies share few loads.
  std::optional<size_t> Peeled;
  for (const size_t Axis : llvm::drop_begin(Axes)) {
    const Formula Other(B, Nest.Axes[Axis].Extent);
    const uint32_t Span = Plan.Axes[Axis].span();
    const bool Fills = isMultiple(Other, Span);
    const bool Peels =
        !Fills && !Peeled && Nest.Loops.empty() && !summarize(Nest.Open.Body).has(Effect::Atomic);
    if (Peels)
      Peeled = Tiles.size();
    Tiles.push_back(Editor.derive("tiles", Fills   ? Other / Span
                                           : Peels ? Other / Span + Other % Span
                                                   : Other.dividedRoundingUp(Span)));
  }
  Formula IsActive = Formula::truth(B, true);
  const SmallVector<Formula> Positions = appendPositions(Tiles, IsActive);

  SmallVector<Places> ByAxis(Plan.GridAxes);
  for (auto [Axis, Position, Count] : llvm::drop_begin(llvm::zip(Axes, Positions, Tiles)))
    ByAxis[Axis] = adjacentPlaces(Axis, asInteger(Count) == 1 ? Formula::of(B, 0) : Position);
  const bool FillsSteps = Line == 1 && isMultiple(Extent, Along.Vector * Along.Unroll);
  for (uint32_t Index = 0; Index < Along.Unroll; ++Index) {
    const Formula Vector =
        (asInteger(Tiles[0]) == 1 ? Formula::of(B, 0) : Positions[0]) + Apart * Index;
    const Expr *Exists =
        Index == 0 || FillsSteps ? nullptr : static_cast<const Expr *>(Vector < Vectors);
    for (uint32_t Lane = 0; Lane < Along.Vector; ++Lane) {
      const Formula Id = Vector * Along.Vector + Lane;
      ByAxis[First].emplace_back(Id, IsWhole || HasRest || Lane == 0 ? Exists
                                                                     : both(Exists, Id < Extent));
    }
  }

  if (Teams) {
    Copies Rows =
        copiesAt(ByAxis, IsActive.is(true) ? nullptr : static_cast<const Expr *>(IsActive));
    const Block Rest = Nest.Open.Body.drop_front(Teams->Together.size());
    appendBlock(Teams->Together, Rows, /*InTeam=*/true);
    if (llvm::any_of(Rest, [&](const Stmt *S) { return Teams->needsBarrierBefore(S); }))
      B.barrier();
    return appendForLeader(Rest, Rows);
  }
  Depth = 1;
  Tiles[0] = Apart;
  const auto AppendRows = [&](SmallVector<Places> Tile, ArrayRef<const Expr *> Counts) {
    const Block Whole = B.block([&] { appendTile(Tile, Positions, Counts); });
    if (!HasRest)
      return B.append(Whole);
    Tile[First] = {{Vectors * Along.Vector + (Positions[0] - Apart), nullptr}};
    B.ifElse(Positions[0] < Apart, Whole, B.block([&] { appendTile(Tile, {}, {}); }));
  };
  appendIf(IsActive, B, [&] {
    if (!Peeled)
      return AppendRows(ByAxis, Tiles);
    const size_t Axis = Axes[*Peeled];
    const uint32_t Span = Plan.Axes[Axis].span();
    const Formula Full(B, Editor.derive("full", Formula(B, Nest.Axes[Axis].Extent) / Span));
    Tiles[*Peeled] = Full;
    for (auto &Place : ByAxis[Axis])
      Place.second = nullptr;
    const Block Whole = B.block([&] { AppendRows(ByAxis, Tiles); });
    ByAxis[Axis] = {{Full * Span + (Positions[*Peeled] - Full), nullptr}};
    B.ifElse(Positions[*Peeled] < Full, Whole, B.block([&] { AppendRows(ByAxis, {}); }));
  });
}

} // namespace vyre
