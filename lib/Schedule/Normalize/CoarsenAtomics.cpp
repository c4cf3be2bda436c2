// Thread coarsening for atomics that total the columns of a table. An invocation takes one column
// of many rows, and so makes one atomic for all of them.
//   before: grid(n) { for j in 0..d { atomic_add(y[j], x[id, j]); } }
//   after:  grid(d * ceil(n / 256)) { let j = id % d; var total = -0.0;
//             for i in its 256 rows { total += x[i, j]; }  atomic_add(y[j], total); }

#include "Analysis/AtomicUses.h"
#include "Lower/GroupReduction.h"
#include "Normalize/OpenNest.h"
#include "vyre/Transforms/Utils/OpenKernel.h"
#include "vyre/Transforms/Utils/VariantList.h"

#include "vyre/IR/Rewriter.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

/// The atomics that are left then take a tenth of the time of the loads on an H200.
constexpr uint32_t RowsPerInvocation = 256;

/// A body that runs once for each place of a table.
struct Table {
  const Variable *Column, *Row;
  const Expr *Columns, *Rows;
  Block Body;
};

/// The columns are the first of two axes, or the one loop of a flat grid.
std::optional<Table> asTable(const Kernel &K, const OpenKernel &Open, Builder &B) {
  if (K.Grid.size() == 2)
    return Table{Open.Ids[0], Open.Ids[1], K.Grid[0], K.Grid[1], Open.Body};
  const auto *Loop =
      K.Grid.size() == 1 && !Open.Body.empty() ? dyn_cast<ForStmt>(Open.Body.back()) : nullptr;
  const auto CanRepeat = [](const Stmt *S) {
    return isa<LetStmt>(S) && cast<LetStmt>(S)->variable()->Role == VariableKind::Let &&
           !S->has(Effect::Observable);
  };
  if (!Loop || !isNormalLoop(Loop) || !isHostExpr(Loop->end()) ||
      !llvm::all_of(Open.Body.drop_back(), CanRepeat))
    return std::nullopt;
  return Table{Loop->counter(), Open.Ids[0], Loop->end(), K.Grid[0], B.block([&] {
                 B.append(Open.Body.drop_back());
                 B.append(Loop->body());
               })};
}

/// Whether the body does nothing but such atomics, and reads its table along the rows.
bool totalsColumns(const Kernel &K, const Table &Cells, IndexAnalysis &Known, Builder &B) {
  const SmallVector<AtomicUse, 0> Uses = findAtomicUses(K, B);
  bool Holds = !summarize(Cells.Body).has(Effect::Jumps | Effect::Fails | Effect::Loops) &&
               llvm::none_of(Uses, [](const AtomicUse &Use) { return Use.Against || Use.Appends; });
  bool ReadsAlongRows = false, MovesWithColumn = false;
  forEachAccess(Cells.Body, [&](const MemoryAccess &Use) {
    if (!Use.Place.Target->isWritable()) {
      ReadsAlongRows |= Known.strideOf(Known.positionOf(Use), Cells.Column) == 1;
      return;
    }
    Holds &= llvm::is_contained(llvm::map_range(Uses, std::mem_fn(&AtomicUse::memory)),
                                Use.Place.Target);
    for (const Expr *Index : Use.Indices) {
      Holds &= Known.isFixed(Known.of(Index),
                             [&](const Variable *Input) { return Input != Cells.Column; });
      MovesWithColumn |= Known.dependsOn(Known.of(Index), Cells.Column);
    }
  });
  return Holds && ReadsAlongRows && MovesWithColumn;
}

class AtomicPromoter : public Rewriter {
public:
  AtomicPromoter(Block Body, Builder &B) : Rewriter(B) {
    forEachStmt(Body, [&](const Stmt *S) {
      if (const AtomicExpr *Atomic = asUnusedAtomic(S); Atomic && !Totals.contains(Atomic))
        Totals[Atomic] = B.var("total", identityOf(*operatorOf(Atomic->op()), Atomic->type(), B));
    });
  }

  void rewriteStmt(const Stmt *S) override {
    const AtomicExpr *Atomic = asUnusedAtomic(S);
    if (!Atomic)
      return rewriteChildren(S);
    const Variable *Total = Totals[Atomic];
    B.assign(Total, B.op(*operatorOf(Atomic->op()), B.ref(Total), Atomic->operands().back()));
  }

  void appendAtomics(IndexAnalysis &Known) {
    for (const auto &[Atomic, Total] : Totals) {
      ExprList Operands;
      for (const Expr *Index : Atomic->indices())
        Operands.push_back(Known.spell(Known.of(Index), Index->type(), B));
      Operands.push_back(B.ref(Total));
      B.eval(B.withAccess(Atomic, {Atomic->access().Target}, Operands));
    }
  }

private:
  llvm::MapVector<const AtomicExpr *, const Variable *> Totals;
};

Candidate coarsen(const Kernel *K, const Table &Cells, IndexAnalysis &Known, Builder &B) {
  KernelEditor Editor(K, B);
  const ExprHandle Columns(B, Editor.derive("columns", Cells.Columns));
  const ExprHandle Rows(B, Editor.derive("rows", Cells.Rows));
  const ExprHandle All =
      ExprHandle(B, Cells.Rows).dividedRoundingUp(RowsPerInvocation) * Cells.Columns;
  Editor.Grid = {Editor.derive("invocations", All)};
  const Block Body = B.block([&] {
    const ExprHandle Id(B, Builtin::GlobalId);
    const ExprHandle First = (Id / Columns * RowsPerInvocation).named("first");
    const ExprHandle End = First + (Rows - First).atMost(RowsPerInvocation);
    appendCopy(B.block([&] {
      AtomicPromoter Promoter(Cells.Body, B);
      B.forLoop(Cells.Row, First, End.atMost(Rows), B.u32(1), Promoter.rewrite(Cells.Body));
      Promoter.appendAtomics(Known);
    }),
               Cells.Column, {(Id % Columns).named("column")}, B);
  });
  return {All <= INT32_MAX, Editor.finish(Body)};
}

} // namespace

Variants coarsenAtomics(const Kernel *K, PassContext &Context) {
  VariantList Result(K, Context);
  if (!summarize(K->Body).has(Effect::Atomic) || findFixedMapping(*K))
    return Result.finish();
  Builder &B = Context.B;
  OpenKernel Open(*K, B);
  const std::optional<Table> Cells = asTable(*K, Open, B);
  if (!Cells || !totalsColumns(*K, *Cells, Open.Known, B))
    return Result.finish();
  const ExprHandle Columns(B, Cells->Columns);
  const ExprHandle Pays =
      (Columns >= 8) &
      (Columns * (ExprHandle(B, Cells->Rows) / RowsPerInvocation) >= invocationsToFill(Context));
  Result.offer(
      "coarsened", K->Loc,
      compose("coarsen-atomics: an invocation of '{}' totals {} rows of a column", K->Name,
              RowsPerInvocation),
      [&] { return coarsen(K, *Cells, Open.Known, B); }, Pays);
  return Result.finish();
}

} // namespace vyre
