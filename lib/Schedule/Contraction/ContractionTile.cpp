#include "ContractionTile.h"

#include "Cleanup/Canonicalize.h"
#include "Lower/GroupReduction.h"
#include "Utils/SharedMemory.h"

#include "vyre/IR/Rewriter.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

ContractionTile::ContractionTile(const Kernel *K, Contraction &Found, TileSize Size, bool IsWide,
                                 PassContext &Context)
    : K(K), Found(Found), Size(Size), Context(Context), B(Context.B), Editor(K, B), IsWide(IsWide),
      Needs(B) {}

std::optional<Candidate> ContractionTile::run() {
  const Target &Device = Context.Device;
  if (Size.Invocations == 0 ||
      Size.Invocations > std::min(Device.MaxWorkgroupInvocations, Device.MaxWorkgroupSize[0]) ||
      (IsWide && !Needs.require(Known.ofHost(K->Grid[0]), Known)))
    return std::nullopt;
  Editor.Workgroup = {Size.Invocations, 1, 1};
  for (const unsigned Axis : {0, 1})
    Editor.Grid[Axis] = Editor.derive(
        nameOnAxis("tiles", Axis), Formula(B, K->Grid[Axis]).dividedRoundingUp(Size.Extents[Axis]));

  const Block Body = canonicalize(B.block([&] {
    B.at(Found.Loop->loc());
    appendStart();
    appendSlices();
    appendEnd();
  }),
                                  B);
  Editor.Grid[0] = invocationsIn(Editor.Grid[0], Size.Invocations, B);
  if (sharedBytesOf(Body) > Device.MaxSharedBytes || (IsWide && Vectorizer.Vectors == 0))
    return std::nullopt;
  return Candidate{Needs.condition(), Editor.finish(Body)};
}

ExprList ContractionTile::idsAt(Formula X, Formula Y) {
  ExprList Ids = {Formula(B, Tile[0]) * Size.Extents[0] + X,
                  Formula(B, Tile[1]) * Size.Extents[1] + Y};
  if (K->Grid.size() == 3)
    Ids.push_back(B.builtin(Builtin::GroupId, 2));
  return Ids;
}

Formula ContractionTile::passOf(const Run &Within, unsigned Lane) const {
  return Within.Slice * Size.Depth + Within.Pass +
         (Found.Operands[Within.Operand].RunsAlongLoop ? Lane : 0);
}

const Expr *ContractionTile::appendElement(const Run &Within, unsigned Lane, const Expr *Part) {
  const Formula Own = Within.Own + (Found.Operands[Within.Operand].RunsAlongLoop ? 0 : Lane);
  return Found.appendOperand(Part, idsAt(Own, Own), passOf(Within, Lane));
}

const Variable *ContractionTile::hold(Run &Within, Type T) {
  return Within.Values.emplace_back(B.variable("fetched", T, VariableKind::Var));
}

/// The operands only load and compute, so it does no harm that a slice may pass their ends.
SmallVector<ContractionTile::Run, 4> ContractionTile::appendFetch(Formula Slice) {
  SmallVector<Run, 4> Runs;
  SmallVector<Lane> Packs;
  for (auto [Index, Operand] : llvm::enumerate(Found.Operands)) {
    const uint32_t Length = runLength(Index);
    const uint32_t Own = Size.Extents[Operand.Axis];
    const uint32_t InLine = (Operand.RunsAlongLoop ? Size.Depth : Own) / Length;
    const uint32_t Count = Own * Size.Depth / Length;
    for (uint32_t First = 0; First < Count; First += Size.Invocations) {
      const Formula Place(B, Thread);
      const bool FillsLines = Size.Invocations % InLine == 0;
      const Formula Along = (FillsLines ? Place : Place + First) % InLine * Length;
      const Formula Line = FillsLines ? Place / InLine + First / InLine : (Place + First) / InLine;
      Run Next{Index,
               Slice,
               Operand.RunsAlongLoop ? Line : Along,
               Operand.RunsAlongLoop ? Along : Line,
               Count < Size.Invocations ? Place < Count : Formula::truth(B, true),
               {}};
      const Block Body = B.block([&] { appendRun(Next); });
      for (const Variable *Fetched : Next.Values)
        B.define(Fetched, B.constant(Fetched->Ty, 0));
      Packs.push_back({Body, Next.Exists});
      Runs.push_back(std::move(Next));
    }
  }
  appendPacks(Packs);
  return Runs;
}

void ContractionTile::appendCommits(ArrayRef<Run> Runs, Formula Half) {
  for (const Run &Fetched : Runs)
    appendIf(Fetched.Exists, B, [&] { appendCommit(Fetched, Half); });
  B.barrier();
}

void ContractionTile::appendSlices() {
  const Formula Zero = Formula::of(B, 0);
  Rewriter InBatch(B);
  if (K->Grid.size() == 3)
    InBatch.substitute(Found.Open.Ids[2], B.builtin(Builtin::GroupId, 2));
  const Formula Passes = Formula(B, InBatch.rewriteExpr(Found.passes())).named("passes");
  AllPasses = Passes;
  const Formula Rest = Passes % Size.Depth;
  const Formula Slices =
      (StopsAtLastPass ? Passes / Size.Depth : Passes / Size.Depth + Rest.atMost(1))
          .named("slices");

  const auto HalfOf = [&](Formula Slice) { return (Slice % Size.Buffers).named("half"); };
  appendCommits(appendFetch(Zero), Zero);
  appendLoop("slice", Zero, Slices, 1, B, [&](Formula Slice) {
    const SmallVector<Run, 4> Next = appendFetch(Slice + 1);
    appendSlice(Slice, HalfOf(Slice), nullptr);
    if (Size.Buffers == 1)
      B.barrier();
    appendCommits(Next, HalfOf(Slice + 1));
  });
  if (StopsAtLastPass)
    appendSlice(Slices, HalfOf(Slices), Rest);
}

Lane ContractionTile::finishPack(
    Formula X, Formula Y, function_ref<const Expr *(unsigned, size_t, const Expr *)> Restore) {
  const auto IsInGrid = [&](unsigned Lane) {
    const ExprList Ids = idsAt(X + Lane, Y);
    return (Formula(B, Ids[0]) < K->Grid[0]) & (Formula(B, Ids[1]) < K->Grid[1]);
  };
  const Block Body = B.block([&] {
    for (unsigned Lane = 0; Lane < VectorLanes; ++Lane) {
      // The code before the loop only computes, so running it again saves keeping its values.
      const Block Whole = B.block([&] {
        B.append(Found.Before);
        for (auto [Index, Named] : llvm::enumerate(Found.Carried))
          B.assign(Named, Restore(Lane, Index, B.ref(Named)));
        B.append(Found.After);
      });
      appendIf(IsWide || Lane == 0 ? Formula::truth(B, true) : IsInGrid(Lane), B,
               [&] { appendCopy(Whole, Found.Open.Ids, idsAt(X + Lane, Y), B); });
    }
  });
  return {Body, IsInGrid(0)};
}

} // namespace vyre
