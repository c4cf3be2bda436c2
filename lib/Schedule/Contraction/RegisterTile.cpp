#include "RegisterTile.h"

#include "Lower/GroupReduction.h"
#include "Utils/SharedMemory.h"

#include "vyre/IR/Rewriter.h"

#include "llvm/ADT/STLExtras.h"

#include <deque>

namespace vyre {
namespace {

class RegisterTile : public ContractionTile {
public:
  RegisterTile(const Kernel *K, Contraction &Found, TileSize Size, std::array<uint32_t, 2> Cells,
               bool IsWide, PassContext &Context)
      : ContractionTile(K, Found, Size, IsWide, Context), Cells(Cells) {}

private:
  /// Stores across the lines of a slice then fall into different banks.
  uint32_t pitchOf(const ContractionOperand &Operand) const {
    return Size.Extents[Operand.Axis] + (Operand.RunsAlongLoop ? VectorLanes : 0);
  }
  uint32_t threadsAlong(unsigned Axis) const { return Size.Extents[Axis] / Cells[Axis]; }

  /// An invocation's cells lie in fours, far apart, so that neighbours read neighbouring vectors.
  Formula vectorOf(unsigned Axis, uint32_t Cell) {
    return Formula(B, Place[Axis]) + Cell / VectorLanes * threadsAlong(Axis);
  }
  Formula positionOf(unsigned Axis, uint32_t Cell) {
    return vectorOf(Axis, Cell) * VectorLanes + Cell % VectorLanes;
  }

  void appendStart() override {
    for (const ContractionOperand &Operand : Found.Operands)
      Slices.push_back(appendScratch(compose("{}_slices", Operand.Named->Name), Operand.Named->Ty,
                                     Size.Buffers * Size.Depth * pitchOf(Operand), B));
    // Neighbours make a patch rather than a line, which reads fewer different vectors.
    const Formula Id(B, Builtin::LocalId);
    const uint32_t Width = std::min(threadsAlong(0), 8U);
    Thread = Id;
    Place = {(Id % Width + Id / (Width * threadsAlong(1)) * Width).named("place_x"),
             (Id / Width % threadsAlong(1)).named("place_y")};

    for (uint32_t Y = 0; Y < Cells[1]; ++Y)
      for (uint32_t X = 0; X < Cells[0]; ++X) {
        Cloner &Cell = Copies.emplace_back(B);
        for (auto [Named, Given] :
             llvm::zip(Found.Open.Ids, idsAt(positionOf(0, X), positionOf(1, Y))))
          Cell.substitute(Named, B.once(Named->Name, Given));
        Cell.rewriteStmts(Found.Before);
      }
  }

  uint32_t runLength(size_t) const override { return VectorLanes; }

  void appendRun(Run &Next) override {
    const Expr *Value = Found.Operands[Next.Operand].Value;
    for (unsigned Lane = 0; Lane < VectorLanes; ++Lane)
      B.assign(hold(Next, Value->type()), appendElement(Next, Lane, Value));
  }

  void appendCommit(const Run &Fetched, Formula Half) override {
    const ContractionOperand &Operand = Found.Operands[Fetched.Operand];
    const Buffer *Slice = Slices[Fetched.Operand];
    const Formula First =
        ((Half * Size.Depth + Fetched.Pass) * pitchOf(Operand) + Fetched.Own).named("first");
    ExprList Lanes;
    for (const Variable *Value : Fetched.Values)
      Lanes.push_back(B.ref(Value));
    if (!Operand.RunsAlongLoop)
      return B.store(Access::unchecked(Slice, VectorLanes), {First / VectorLanes},
                     B.vector(Slice->Ty.withLanes(VectorLanes), Lanes));
    for (auto [Lane, Value] : llvm::enumerate(Lanes))
      B.store(Access::unchecked(Slice), {First + Lane * pitchOf(Operand)}, Value);
  }

  void appendSlice(Formula Slice, Formula Half, const Expr *Passes) override {
    const Formula First = Slice * Size.Depth;
    appendLoop(
        "pass", Formula::of(B, 0), Passes ? Passes : B.u32(Size.Depth), 1, B,
        [&](Formula Pass) { appendPass(Half * Size.Depth + Pass, First + Pass); },
        /*Unroll=*/!Passes);
  }

  void appendPass(Formula Line, Formula Pass) {
    SmallVector<ExprList, 2> Values;
    for (auto [Operand, Slice] : llvm::zip(Found.Operands, Slices)) {
      ExprList &OfCells = Values.emplace_back();
      for (uint32_t Cell = 0; Cell < Cells[Operand.Axis]; Cell += VectorLanes) {
        const Formula Index =
            Line * (pitchOf(Operand) / VectorLanes) + vectorOf(Operand.Axis, Cell);
        const Expr *Vector =
            B.once(Operand.Named->Name, B.load(Access::unchecked(Slice, VectorLanes), {Index}));
        for (unsigned Lane = 0; Lane < VectorLanes; ++Lane)
          OfCells.push_back(B.once(Operand.Named->Name, B.lane(Vector, Lane)));
      }
    }
    const Expr *Counter =
        B.once(Found.Loop->counter()->Name, Copies[0].rewriteExpr(Found.counterAt(Pass)));
    for (auto [Index, Cell] : llvm::enumerate(Copies)) {
      for (auto [Operand, OfCells] : llvm::zip(Found.Operands, Values))
        Cell.substitute(Operand.Named,
                        OfCells[Operand.Axis == 0 ? Index % Cells[0] : Index / Cells[0]]);
      Cell.substitute(Found.Loop->counter(), Counter);
      Cell.rewriteStmts(Found.Step);
    }
  }

  void appendEnd() override {
    for (uint32_t Y = 0; Y < Cells[1]; ++Y) {
      SmallVector<Lane> Row;
      for (uint32_t X = 0; X < Cells[0]; X += VectorLanes)
        Row.push_back(finishPack(
            positionOf(0, X), positionOf(1, Y), [&](unsigned Lane, size_t Carried, const Expr *) {
              return Copies[Y * Cells[0] + X + Lane].rewriteExpr(B.ref(Found.Carried[Carried]));
            }));
      appendPacks(Row);
    }
  }

  std::array<uint32_t, 2> Cells;
  std::array<const Expr *, 2> Place = {};
  SmallVector<const Buffer *, 2> Slices;
  /// For each cell, row by row: what gives it variables of its own.
  std::deque<Cloner> Copies;
};

} // namespace

std::optional<Candidate> tileInRegisters(const Kernel *K, Contraction &Found, TileSize Size,
                                         std::array<uint32_t, 2> Cells, bool IsWide,
                                         PassContext &Context) {
  Size.Invocations = Size.Extents[0] / Cells[0] * (Size.Extents[1] / Cells[1]);
  return RegisterTile(K, Found, Size, Cells, IsWide, Context).run();
}

} // namespace vyre
