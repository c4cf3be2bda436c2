// The consumer of a tile. It takes whole windows of terms as straight code, whose loads the driver
// can issue early, so that only the chain of dependent instructions bounds it.

#include "Lower/StagedTiles.h"

#include <bit>

namespace vyre {

Access offerValues(ExprHandle IsGiver, ArrayRef<ExprHandle> Slots, uint32_t Length,
                   function_ref<const Expr *(size_t)> ValueOf, Builder &B) {
  const Access Memory = Access::unchecked(appendScratch("handed", ValueOf(0)->type(), Length, B));
  appendIf(IsGiver, B, [&] {
    for (auto [Index, Slot] : llvm::enumerate(Slots))
      B.store(Memory, {Slot}, ValueOf(Index));
  });
  return Memory;
}

/// Runs `Count` iterations from `First` on, whose terms start at `Place`.
void Lowering::appendCore(const Loop &Counted, const StagedTiles &Tiles, const Copy &Consumer,
                          ExprHandle First, ExprHandle Place, ExprHandle Count) {
  const Slices &Parts = Tiles.Parts;
  const AxisSchedule &How = Plan.Axes[Counted.Axis];
  const auto AppendRun = [&](ExprHandle From, uint32_t Length) {
    Copies Iterations = iterationsOf(Counted, {Consumer}, Chunk{First + From, ExprList(Length)});
    const ExprHandle Start = (Place + From).named("start");
    Tiles.bind(Parts.Terms, Tiles.ForTerms, {Start}, Iterations);
    for (uint32_t Done = 0; Done < Length; Done += VectorLanes) {
      const MutableArrayRef Vector =
          MutableArrayRef(Iterations).drop_front(Done).take_front(VectorLanes);
      for (Copy &Each : Vector)
        Each.Clone.rewriteStmts(Parts.Core);
      for (auto [Result, Tile] : llvm::zip(Parts.Results, Tiles.ForResults))
        Tiles.store(Tile, {Start, Done}, Result, Vector);
    }
  };

  const uint32_t Most = How.Stage == Staging::Packed ? UINT32_MAX : How.span();
  const uint32_t Window = std::min(Parts.Window, std::bit_floor(Most));
  if (Window == Most)
    B.ifThen(Count >= Window, [&] { AppendRun(ExprHandle::of(B, 0), Window); });
  else
    appendLoop("window", ExprHandle::of(B, 0), (Count / Window).named("windows"), 1, B,
               [&](ExprHandle Index) { AppendRun(Index * Window, Window); });
  B.ifThen(Count % Window > 0, [&] {
    for (uint32_t Run = Window / 2; Run > 0; Run /= 2)
      B.ifThen((Count & Run) > 0, [&] { AppendRun(Count / (2 * Run) * (2 * Run), Run); });
  });
}

} // namespace vyre
