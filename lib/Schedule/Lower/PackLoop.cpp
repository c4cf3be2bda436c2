// Rows of differing lengths, as in CSR-Stream (Greathouse and Daga, SC 2014). The iterations of a
// workgroup's rows are laid end to end, all threads compute their terms a tile at a time, and each
// thread consumes those of its own row in order. Where the order is free, the whole workgroup takes
// each long row instead, as in CSR-Adaptive, from the same paper.

#include "Lower/StagedTiles.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre {

/// Where a row starts, if its terms depend on the row and the iteration only through their sum.
static const Variable *findOrigin(const Loop &Counted) {
  const Slices &Parts = *Counted.Packed;
  const Variable *Counter = Counted.site()->counter();
  const auto IsWord = [](Type T) { return T == Type::U32 || T == Type::I32; };
  if (Parts.ProducerInputs.size() != 1 || !IsWord(Parts.ProducerInputs.front()->Ty) ||
      Parts.ProducerInputs.front()->Role == VariableKind::Var)
    return nullptr;
  const Variable *Origin = Parts.ProducerInputs.front();
  const auto SeesOnlySum = [&](const auto &Self, const Expr *E) -> bool {
    if (asVariable(E) == Origin || asVariable(E) == Counter)
      return false;
    const auto Stripped = [](const Expr *Part) {
      return asVariable(isa<CastExpr>(Part) ? Part->operand(0) : Part);
    };
    if (asOp(E, Op::Add) && IsWord(E->type()) &&
        std::ranges::is_permutation(std::array{Stripped(E->operand(0)), Stripped(E->operand(1))},
                                    std::array{Origin, Counter}))
      return true;
    return llvm::all_of(E->operands(), [&](const Expr *Part) { return Self(Self, Part); });
  };
  bool Holds = true;
  forEachStmt(Parts.Producer, [&](const Stmt *S) {
    for (const Expr *Operand : S->operands())
      Holds &= SeesOnlySum(SeesOnlySum, Operand);
  });
  return Holds ? Origin : nullptr;
}

/// What the threads know of each other's rows.
struct Lowering::PackedRows {
  /// Where each row starts in the sequence, and what its terms are computed from.
  Access Starts;
  SmallVector<Access> Inputs;
  /// Whether the one input is the row's origin less its start, so that the counter is the place in
  /// the sequence.
  bool IsShifted;

  Copy copyFor(const Slices &Parts, const Expr *Owner, Builder &B) const {
    Copy ForRow{CopyCloner(B)};
    for (auto [Named, Memory] : llvm::zip(Parts.ProducerInputs, Inputs))
      ForRow.Clone.substitute(Named, B.once(Named->Name, B.load(Memory, {Owner})));
    return ForRow;
  }
};

/// Whether any thread can run any iteration, into totals of its own.
static bool isSharable(const Loop &Counted) {
  const Slices &Parts = *Counted.Packed;
  return Counted.Carries.Kind == LoopKind::Reduction && Counted.Carries.Selections.empty() &&
         Parts.CoreInputs.empty() && Parts.InCore.empty();
}

/// In each of at most `Turns` turns, the workgroup takes one row whose `Length` is not 0.
void Lowering::appendLongRows(const Loop &Counted, Copy &Own, const PackedRows &Handed,
                              ExprHandle Length, ExprHandle Turns) {
  const Slices &Parts = *Counted.Packed;
  const uint32_t Threads = Plan.workgroupSize();
  const uint32_t Span = Threads * Plan.Axes[Counted.Axis].Unroll;
  const ExprHandle Zero = ExprHandle::of(B, 0);
  const ExprHandle Thread = Workgroup->thread();
  const ExprHandle Left(B, B.var("left", Length));
  appendLoop("turn", Zero, Turns, 1, B, [&](ExprHandle) {
    const ExprHandle Next = Workgroup->greatest((Left > 0).select(Thread + 1, 0));
    B.ifThen(Next.equals(0), [&] { B.breakLoop(); });
    const ExprHandle Owner = (Next - 1).named("owner");
    const ExprHandle Count = Workgroup->greatest(Thread.equals(Owner).select(Left, 0));
    const ExprHandle First =
        Handed.IsShifted ? ExprHandle(B, B.load(Handed.Starts, {Owner})).named("first") : Zero;
    Copy Part = Handed.copyFor(Parts, Owner, B);
    SmallVector<Partial> Totals;
    for (const auto &[Total, Combine] : Counted.Carries.Accumulators) {
      const Variable *Private = B.var("part", identityOf(Combine, Total->Ty, B));
      Part.Clone.replace(Total, Private);
      Totals.push_back({Combine, B.ref(Private)});
    }
    appendLoop("step", Zero, stepsOf(Count, Span), 1, B, [&](ExprHandle Step) {
      const ExprHandle Room = (Count - Step * Span).named("room");
      Chunks Taken;
      for (uint32_t Offset = 0; Offset < Span; Offset += Threads)
        Taken.push_back({First + Step * Span + Thread + Offset, {Thread + Offset < Room}});
      Copies Iterations = iterationsOf(Counted, {Part}, Taken);
      SmallVector<Lane> Lanes = lanesOf(B.block([&] {
        B.append(Parts.Producer);
        B.append(Parts.Core);
      }),
                                        Iterations);
      Vectorizer.append(Lanes);
    });
    Workgroup->combine(Totals, {Threads, 1});
    B.ifThen(Thread.equals(Owner), [&] {
      B.assign(asVariable(Left), Zero);
      for (auto [Each, Found] : llvm::zip(Counted.Carries.Accumulators, Totals)) {
        const Expr *Total = Own.valueOf(B.ref(Each.Total));
        B.assign(asVariable(Total), B.op(Each.Combine, Total, Found.Total));
      }
    });
  });
}

void Lowering::appendPacked(const Loop &Counted, Copies &Rows) {
  const Slices &Parts = *Counted.Packed;
  const uint32_t Threads = Plan.workgroupSize();
  const uint32_t Span = Threads * Plan.Axes[Counted.Axis].Unroll;
  const ExprHandle Zero = ExprHandle::of(B, 0);
  const ExprHandle Thread = Workgroup->thread();
  const StagedTiles Tiles(Parts, Span, /*Lanes=*/1, {}, B);

  // The rows of a workgroup must fit a `u32` together. What is longer runs alone, after the others.
  const ExprHandle Length = lengthOf(Counted, Rows, /*Collapses=*/true);
  const bool SharesRows = isSharable(Counted);
  const uint32_t Longest = std::min(SharesRows ? Span / 4 : UINT32_MAX, INT32_MAX / Threads);
  const ExprHandle Count =
      (SharesRows ? (Length > Longest).select(0, Length) : Length.atMost(Longest)).named("packed");
  Partial Sum{Op::Add, Count, Zero};
  Workgroup->combine(Sum, {Threads, 1});
  const ExprHandle Start(B, Sum.Before);
  const auto Offer = [&](const Expr *Value) {
    return offerValues(
        ExprHandle::truth(B, true), Thread, Threads, [&](size_t) { return Value; }, B);
  };
  const Variable *Origin = findOrigin(Counted);
  const auto InputOf = [&](const Variable *Named) {
    const ExprHandle Value(B, Rows.front().valueOf(B.ref(Named)));
    return Origin ? (Value - Start.as(Named->Ty)).named("shift") : Value;
  };
  PackedRows Handed{Offer(Start), {}, Origin != nullptr};
  for (const Variable *Named : Parts.ProducerInputs)
    Handed.Inputs.push_back(Offer(InputOf(Named)));
  // Rows that follow each other in memory all have one shift, so no term needs to know its row.
  constexpr uint32_t TopBit = 1U << 31;
  ExprHandle Flag = ExprHandle::of(B, TopBit);
  if (Origin) {
    B.barrier();
    const ExprHandle Differs = InputOf(Origin).differs(B.load(Handed.Inputs.front(), {Zero}));
    Flag = ((Differs & (Count > 0)) | (Count < Length)).select(Flag, 0);
  }
  const ExprHandle Flagged = Workgroup->greatest(Flag | Sum.Total);
  const ExprHandle Total = (Flagged % TopBit).named("total");

  const llvm::SaveAndRestore Nested(Depth, Depth + 1);
  appendLoop("step", Zero, stepsOf(Total, Span), 1, B, [&](ExprHandle Step) {
    const ExprHandle Base = (Step * Span).named("base");
    SmallVector<std::pair<ExprHandle, const Variable *>> Items;
    for (uint32_t Offset = 0; Offset < Span; Offset += Threads)
      Items.emplace_back((Base + Thread + Offset).named("item"), B.var("owner", Zero));
    // The last row that starts at or before the item. Empty rows come before it.
    appendIf(Origin ? Flagged >= TopBit : ExprHandle::truth(B, true), B, [&] {
      for (uint32_t Half = Threads / 2; Half > 0; Half /= 2)
        for (const auto &[Item, Owner] : Items) {
          const ExprHandle Further = ExprHandle(B, Owner) + Half;
          B.assign(Owner, (Item >= B.load(Handed.Starts, {Further})).select(Further, B.ref(Owner)));
        }
    });
    Copies Iterations;
    for (const auto &[Item, Owner] : Items) {
      const Copy ForRow = Handed.copyFor(Parts, B.ref(Owner), B);
      const ExprHandle Index =
          Origin ? Item : (Item - B.load(Handed.Starts, {B.ref(Owner)})).named("iteration");
      Iterations.push_back(iterationsOf(Counted, {ForRow}, Chunk{Index, {Item < Total}}).front());
    }
    SmallVector<Lane> Producers = lanesOf(Parts.Producer, Iterations);
    Vectorizer.append(Producers, {}, /*KeepsDeclarations=*/true);
    for (auto [Index, Each] : llvm::enumerate(Iterations))
      for (auto [Term, Tile] : llvm::zip(Parts.Terms, Tiles.ForTerms))
        Tiles.store(Tile, {Thread, Threads * static_cast<uint32_t>(Index)}, Term, Each);
    B.barrier();
    const ExprHandle From = Start.atLeast(Base).named("from");
    const ExprHandle To = (Start + Count).atMost(Base + Span).atLeast(From);
    appendCore(Counted, Tiles, Rows.front(), From - Start, From - Base, (To - From).named("count"));
    B.barrier();
  });
  if (SharesRows)
    return appendLongRows(Counted, Rows.front(), Handed, Length - Count,
                          (Flagged >= TopBit).select(Threads, 0));
  appendLoop("rest", Count, Length, 1, B, [&](ExprHandle Index) {
    Copies Alone = iterationsOf(Counted, Rows, Chunk{Index, ExprList(1)});
    Alone.front().Clone.rewriteStmts(Counted.Body);
  });
}

} // namespace vyre
