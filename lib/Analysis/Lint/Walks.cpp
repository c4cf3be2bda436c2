#include "Walks.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::linting {

static std::optional<Polynomial> exactQuotient(const Polynomial &Total, const Polynomial &Divisor) {
  if (Total == Divisor)
    return 1;
  const auto [Quotient, Rest] = Total.divide(Divisor);
  return Rest == 0 ? std::optional(Quotient) : std::nullopt;
}

/// In a flat index, the least stride of another counter or id that is a multiple of `Stride`.
static std::optional<Polynomial> outerStride(const Polynomial &Rest, const Polynomial &Stride,
                                             const Symbols &Table) {
  std::optional<Polynomial> Least;
  for (const Polynomial::Term &Summand : Rest.terms())
    for (const Atom Factor : Summand.atoms()) {
      const Polynomial Other = Rest.divide(Polynomial::of(Factor)).first;
      if (!Table[Factor].From.IsHost && Table.isHost(Other) && Other != Stride &&
          Table.isNonNegative(Other) && exactQuotient(Other, Stride) &&
          (!Least || exactQuotient(*Least, Other)))
        Least = Other;
    }
  return Least;
}

/// For an index `Stride * id + Rest`.
static std::optional<Walk> linearWalk(const Polynomial &Index, const Polynomial &Id,
                                      const Polynomial &Extent, Symbols &Table) {
  const auto [Stride, Rest] = Index.divide(Id);
  const Origin Others = Table.originOf(Rest);
  if (Stride == -1 && Rest + 1 == Extent)
    return Walk{Extent, 0, std::nullopt, true};
  if (Stride == 0 || !Table.isHost(Stride) || !Table.isNonNegative(Stride) ||
      (Others.Direct & Table.originOf(Id).Direct) != 0 || Others.Indirect != 0)
    return std::nullopt;
  if (const std::optional<Int128> Offset = Rest.asConstant(); Offset && Stride == 1) {
    const bool Fits = *Offset <= Extent.constantTerm() || *Offset < 0;
    return Walk{Fits ? Extent - *Offset : Extent, 0, Offset, true, *Offset >= 0};
  }
  const std::optional<Polynomial> Outer = outerStride(Rest, Stride, Table);
  const Polynomial Span = Outer.value_or(Extent);
  const std::optional<Polynomial> Count = exactQuotient(Span, Stride);
  return Walk{Count ? *Count : Table.divideRoundingUp(Span, Stride), 0, std::nullopt,
              !Outer && Table.isNonNegative(Rest)};
}

/// For indices that `/` and `%` take out of the id.
static std::optional<Walk> dividedWalk(const Touch &Access, const Polynomial &Id,
                                       Footprint &Found) {
  const Symbols &Table = Found.Table;
  const auto IsDigit = [&](const Polynomial &Index) {
    const Symbol *Rem = Table.asOperation(Index, Op::Rem);
    const Polynomial &Shifted = Rem ? Rem->Operands[0] : Index;
    const Symbol *Div = Table.asOperation(Shifted, Op::Div);
    return (Rem || Div) && (Div ? Div->Operands[0] : Shifted) == Id;
  };
  for (auto [Position, Index] : llvm::enumerate(Access.Indices)) {
    const Symbol *Div = Table.asOperation(Index, Op::Div);
    if (Div && Div->Operands[0] == Id && Table.isHost(Div->Operands[1]))
      return Walk{Found.extentOf(Access, Position) * Div->Operands[1], Position, std::nullopt,
                  Access.Indices.size() > 1 && llvm::all_of(Access.Indices, IsDigit)};
  }
  if (Access.Indices.size() > 1 && llvm::all_of(Access.Indices, IsDigit))
    return Walk{Found.lengthOf(Access.Memory), 0, std::nullopt, true};
  return std::nullopt;
}

std::optional<Walk> walkOf(const Touch &Access, unsigned Axis, const Kernel &K, Footprint &Found) {
  Symbols &Table = Found.Table;
  if (Access.Memory->Role == BufferKind::Shared)
    return std::nullopt;
  const Polynomial Id = Table.builtin(Builtin::GlobalId, Axis);
  const Polynomial Group = Table.builtin(Builtin::GroupId, Axis);
  std::optional<Walk> Best;
  for (auto [Position, Index] : llvm::enumerate(Access.Indices)) {
    if ((Table.originOf(Index).Direct & along(Axis)) == 0)
      continue;
    const Polynomial Extent = Found.extentOf(Access, Position);
    const uint32_t Width = K.Workgroup.value_or(Dim3{1, 1, 1})[Axis];
    const Polynomial Spelt = Group * Width + Table.builtin(Builtin::LocalId, Axis);
    std::optional<Walk> Own = linearWalk(Index == Spelt ? Id : Index, Id, Extent, Table);
    if (Index == Group)
      Own = Walk{Extent * Width, 0, std::nullopt, true, false};
    if (Own && (!Best || (Own->Offset && !Best->Offset))) {
      Best = Own;
      Best->Index = Position;
    }
  }
  if (!Best)
    Best = dividedWalk(Access, Id, Found);
  return Best && Table.isHost(Best->Count) ? Best : std::nullopt;
}

} // namespace vyre::linting
