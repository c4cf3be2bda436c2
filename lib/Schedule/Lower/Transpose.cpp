// Stages the loads that are contiguous along another axis than the stores. A workgroup fills a
// padded tile in Shared memory along that axis, and then uses it along its first.
//   before: t[y, x] = a[x, y];
//   after:  tile[i * 33 + j] = a[x0 + i, y0 + j];       with j along the threads
//           barrier();
//           t[y0 + j, x0 + i] = tile[i * 33 + j];       with i along the threads

#include "Lower/Lowering.h"
#include "vyre/Transforms/Utils/SharedMemory.h"

#include "vyre/IR/Walk.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace vyre {

void Lowering::appendTransposed(size_t Staged) {
  const size_t First = Plan.firstGridAxis();
  const AxisSchedule &Along = Plan.Axes[First], &Across = Plan.Axes[Staged];
  const uint32_t Threads = Plan.workgroupSize();
  Editor.Workgroup = {Threads, 1, 1};

  // The corner of the workgroup's tile, on each axis.
  SmallVector<Places> ByAxis(Plan.GridAxes);
  SmallVector<ExprHandle> Corner(Plan.GridAxes, ExprHandle::of(B, 0));
  ExprHandle Index(B, Builtin::GroupId);
  ExprHandle Groups = ExprHandle::of(B, 1);
  size_t AxesLeft = Plan.GridAxes;
  for (const size_t Axis : Plan.Order) {
    if (Axis >= Plan.GridAxes)
      continue;
    const uint32_t Span = Plan.Axes[Axis].span();
    const Expr *Count =
        Editor.derive("tiles", ExprHandle(B, Nest.Axes[Axis].Extent).dividedRoundingUp(Span));
    const ExprHandle Above = --AxesLeft > 0 ? divide(Index, Count) : ExprHandle::of(B, 0);
    Corner[Axis] = (Index - Above * Count).named("tile") * Span;
    ByAxis[Axis] = {{Corner[Axis], nullptr}};
    Index = Above;
    Groups = Groups * Count;
  }
  Nest.Open.require({Groups * Threads <= INT32_MAX});
  Editor.Grid = {Editor.derive("threads", Groups * Threads)};

  // `Count` vectors, `Apart` elements from one to the next.
  const auto Place = [&](size_t Axis, ExprHandle Start, uint32_t Count, uint32_t Apart,
                         uint32_t Lanes) {
    const Expr *Extent = Nest.Axes[Axis].Extent;
    const bool IsWhole = isMultiple(Extent, Lanes);
    ByAxis[Axis].clear();
    for (uint32_t Vector = 0; Vector < Count; ++Vector) {
      const ExprHandle Id = Corner[Axis] + Start + Vector * Apart;
      const Expr *Exists = Id < Extent;
      for (uint32_t Lane = 0; Lane < Lanes; ++Lane)
        ByAxis[Axis].emplace_back(Id + Lane, IsWhole ? Exists : Id + Lane < Extent);
    }
  };
  const Variable *TileRow = B.variable("tile_row", Type::U32, VariableKind::Let);
  const Variable *TileColumn = B.variable("tile_column", Type::U32, VariableKind::Let);
  const auto CopiesInTile = [&] {
    Copies All = copiesAt(ByAxis, nullptr);
    for (Copy &Each : All)
      for (const auto &[Offset, Axis] :
           {std::pair(TileRow, First), std::pair(TileColumn, Staged)}) {
        const ExprHandle Id(B, Each.valueOf(B.ref(Nest.Open.Grid[Axis].Id)));
        Each.Clone.substitute(Offset, Known.spell(Known.of(Id - Corner[Axis]), Type::U32, B));
      }
    return All;
  };

  // The tile is filled whether or not the kernel gets to a load, so each keeps its check.
  llvm::DenseMap<const Expr *, const Expr *> FromTile;
  std::vector<const Stmt *> Filling;
  for (const LoadExpr *Load : Nest.findTransposed(Staged, First)) {
    const ExprList Indices = llvm::map_to_vector<4>(Load->indices(), [&](const Expr *Given) {
      return Nest.Known.spell(Nest.Known.of(Given), Given->type(), B);
    });
    const uint32_t Pitch = transposedPitch(Load->type(), Across.span());
    const Access Tile =
        Access::unchecked(appendScratch(compose("{}_tile", declOf(Load)->Name), Load->type(),
                                        Along.span() * Pitch, B.at(Load->loc())));
    const ExprHandle Position = ExprHandle(B, TileRow) * Pitch + B.ref(TileColumn);
    llvm::append_range(Filling, B.block([&] {
      B.store(Tile, {Position}, B.load({Load->access().Target}, Indices));
    }));
    FromTile[Load] = B.load(Tile, {Position});
  }

  const ExprHandle Thread(B, Builtin::LocalId);
  const uint32_t InRow = Across.Threads * Across.Unroll;
  const uint32_t Rows = Threads / InRow;
  Place(Staged, (Thread % InRow).named("column") * Across.Vector, 1, 0, Across.Vector);
  Place(First, (Thread / InRow).named("row"), Along.span() / Rows, Rows, 1);
  // The checks make guards needless. Rows past the end repeat the last, which the cache has.
  Copies Fillers = CopiesInTile();
  const Variable *RowId = Nest.Open.Grid[First].Id;
  llvm::DenseMap<const Variable *, const Expr *> Clamped;
  for (Copy &Each : Fillers) {
    const ExprHandle Id(B, Each.valueOf(B.ref(RowId)));
    const Expr *&Within = Clamped[asVariable(Id)];
    if (!Within)
      Within = Id.atMost(ExprHandle(B, Nest.Axes[First].Extent) - 1).named(RowId->Name);
    Each.Clone.substitute(RowId, Within);
    Each.Guard = nullptr;
  }
  appendBlock(Filling, Fillers, /*InTeam=*/false);
  B.barrier();

  Place(First, (Thread % Along.Threads).named("column") * Along.Vector, Along.Unroll,
        Along.Threads * Along.Vector, Along.Vector);
  Place(Staged, (Thread / Along.Threads).named("row"), Across.Vector * Across.Unroll,
        Across.Threads, 1);
  Copies Users = CopiesInTile();
  for (Copy &Each : Users)
    Each.Clone.Replacements = &FromTile;
  Depth = 1;
  appendBlock(Nest.Open.Body, Users, /*InTeam=*/false);
}

} // namespace vyre
