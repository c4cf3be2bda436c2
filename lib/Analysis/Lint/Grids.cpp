// Faults of a grid: an axis too few, two in the wrong order, or invocations past the data.

#include "Rules.h"
#include "Walks.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace vyre::linting {

GridExtents extentsOfGrid(const Kernel &K, Footprint &Found) {
  GridExtents Extents = {1, 1, 1};
  for (auto [Axis, Extent] : llvm::enumerate(K.Grid))
    Extents[Axis] = Found.valueOnHost(Extent);
  if (summarize(K.Body).has(Effect::ReadsItsGrid))
    Extents[0] = Polynomial::invalid();
  else if (K.Grid.empty())
    for (const Polynomial &Length : countedLengths(K, Found)) {
      if (Found.Table.isNonNegative(Length - Extents[0]) || Extents[0] == 1)
        Extents[0] = Length;
      else if (Length != 1 && !Found.Table.isNonNegative(Extents[0] - Length))
        Extents[0] = Polynomial::invalid();
    }
  return Extents;
}

static std::string describeGrid(ArrayRef<Polynomial> Extents, const Symbols &Table) {
  Context Scratch;
  Builder B(Scratch);
  SmallVector<std::string> Parts;
  for (const Polynomial &Extent : Extents)
    Parts.push_back(Table.isHost(Extent) ? describeExtent(Table.spell(Extent, B)) : "...");
  return compose("grid({})", llvm::join(Parts, ", "));
}

static void checkMissingAxis(const Kernel &K, unsigned Axis, Footprint &Found, Diagnostics &Diags) {
  const Expr *Use = Found.firstUse(Builtin::GlobalId, Axis);
  Use = Use ? Use : Found.firstUse(Builtin::GroupId, Axis);
  if (!Use)
    return;
  const uint32_t Width = K.Workgroup.value_or(Dim3{1, 1, 1})[Axis];
  std::optional<Polynomial> Walked;
  for (const Touch &Access : Found.Touches)
    if (const std::optional<Walk> Own = walkOf(Access, Axis, K, Found);
        Own && !Walked && !Found.Table.isNonNegative(Width - Own->Count))
      Walked = Own->Count;
  // Code that numbers the invocations of any grid, or of one workgroup, is right as it is.
  if (!Walked && (Width > 1 || summarize(K.Body).has(Effect::AsksGridSize)))
    return;
  GridExtents Extents = extentsOfGrid(K, Found);
  Extents[Axis] = Walked.value_or(Polynomial::invalid());
  Diags
      .error(Use->loc(), "the grid of '{}' has no axis {}, so '{}.{}' stays {}", K.Name,
             AxisNames[Axis], spelling(cast<BuiltinExpr>(Use)->id()), AxisNames[Axis],
             Width > 1 ? "within one workgroup" : "0")
      .fix("write '{}'", describeGrid(ArrayRef(Extents).take_front(Axis + 1), Found.Table));
}

/// `grid(h, w)` for `[h, w]`, where every store shows that it is the other way round.
static void checkOrderOfAxes(const Kernel &K, Footprint &Found, Diagnostics &Diags) {
  const GridExtents Written = extentsOfGrid(K, Found);
  const size_t Rank = K.Grid.size();
  std::optional<GridExtents> Walked;
  for (const Touch &Access : Found.Touches) {
    if (!Access.Writes || Access.Memory->Role == BufferKind::Shared)
      continue;
    GridExtents Own = {1, 1, 1};
    for (unsigned Axis = 0; Axis < Rank; ++Axis) {
      const std::optional<Walk> Along = walkOf(Access, Axis, K, Found);
      if (!Along || Along->Offset.value_or(0) != 0)
        return;
      Own[Axis] = Along->Count;
    }
    if (Own == Written || !std::ranges::is_permutation(Own, Written))
      return;
    Walked = Own;
  }
  if (Walked)
    Diags.error(K.Grid[0]->loc(), "this grid has the extents of the result in the wrong order")
        .fix("'x' comes first, so write '{}'",
             describeGrid(ArrayRef(*Walked).take_front(Rank), Found.Table));
}

void checkGrid(const Kernel &K, Footprint &Found, Diagnostics &Diags) {
  for (unsigned Axis = K.Grid.size(); Axis < 3; ++Axis)
    checkMissingAxis(K, Axis, Found, Diags);
  if (K.Grid.size() > 1)
    checkOrderOfAxes(K, Found, Diags);
}

/// Whether a value is an element of an input whose index is the id and whose extent is the grid's.
static bool isOwnElement(const Polynomial &Value, const Polynomial &Extent, Footprint &Found) {
  const Symbol *Load = Found.Table.asSymbol(Value);
  if (Load && Load->What == Symbol::Kind::Operation && !Load->Operands.empty() &&
      (Load->Id == Op::Rem || Load->Id == Op::Div))
    Load = Found.Table.asSymbol(Load->Operands[0]);
  return Load && Load->What == Symbol::Kind::Load && !Load->Memory->Shape.empty() &&
         Load->Operands == std::vector{Found.Table.builtin(Builtin::GlobalId, 0)} &&
         Found.lengthOf(Load->Memory) == Extent;
}

void checkPadding(const Kernel &K, Footprint &Found, Diagnostics &Diags) {
  const Polynomial Extent = extentsOfGrid(K, Found)[0];
  if (!K.Workgroup || !Found.Table.isHost(Extent) || Extent.divide((*K.Workgroup)[0]).second == 0)
    return;
  for (const Touch &Access : Found.Touches) {
    if (!Access.Atomic || Access.Under->Guarded != 0 || Access.Under->IsConditional)
      continue;
    const AtomicOp Id = *Access.Atomic;
    const bool Counts = Id == AtomicOp::Add && Access.Value.asConstant().value_or(0) != 0 &&
                        isOwnElement(Access.Indices.back(), Extent, Found);
    const bool Compares = (Id == AtomicOp::Min || Id == AtomicOp::And ||
                           (Id == AtomicOp::Max && !Access.Memory->Ty.isUnsigned())) &&
                          Found.Table.originOf(Access.Indices).Direct == 0 &&
                          isOwnElement(Access.Value, Extent, Found);
    const bool Appends = Access.Memory->IsList && isOwnElement(Access.Value, Extent, Found);
    if (!Counts && !Compares && !Appends)
      continue;
    Context Scratch;
    Builder B(Scratch);
    Diags
        .error(Access.Site->loc(),
               "the grid is rounded up to whole workgroups, and the invocations past the data "
               "would bring zeros into '{}'",
               Access.Memory->Name)
        .fix("put this under 'if global_id.x < {}'", describeExtent(Found.Table.spell(Extent, B)));
    return;
  }
}

} // namespace vyre::linting
