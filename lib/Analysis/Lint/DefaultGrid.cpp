// The grid of a kernel that has none. A store at the invocation's own place needs only enough
// invocations, since the others store nothing. Any other write, such as an atomic on a bin, needs
// exactly those that the kernel's loads walk.

#include "Rules.h"
#include "Walks.h"

#include "vyre/Analysis/Lists.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace vyre::linting {

std::vector<Polynomial> countedLengths(const Kernel &K, Footprint &Found) {
  std::vector<Polynomial> All, Results;
  const bool HasPlain = bindsPlainBuffer(K);
  for (const BoundBuffer &Bound : bindingsOf(K)) {
    if (Bound.Target->lacksShape() || (HasPlain && Bound.Target->IsList))
      continue;
    All.push_back(Found.lengthOf(Bound.Target));
    if (Bound.Target->isResult() && All.back() != 0)
      Results.push_back(All.back());
  }
  return Results.empty() || summarize(K.Body).has(Effect::Atomic | Effect::DeclaresShared)
             ? All
             : Results;
}

namespace {

/// Distinct counts, in the order of their first mention. A few are enough to decide or to refuse.
struct Counts : std::vector<Polynomial> {
  void add(const Polynomial &Count) {
    constexpr size_t Most = 64;
    IsComplete &= size() < Most;
    if (IsComplete && !llvm::is_contained(*this, Count))
      push_back(Count);
  }

  bool IsComplete = true;
};

/// What the accesses say about one axis.
class AxisReader {
public:
  AxisReader(const Kernel &K, unsigned Axis, Footprint &Found)
      : K(K), Axis(Axis), Found(Found), Table(Found.Table), Counted(countedLengths(K, Found)) {
    findSections();
    for (const Touch &Access : Found.Touches)
      readCounts(Access);
    settleOffsets();
    for (const Touch &Access : Found.Touches)
      if (Access.Writes && Access.Memory->Role != BufferKind::Shared && !Access.Indices.empty())
        readWrite(Access);
  }

  struct Verdict {
    /// The extent is the greatest of these. With none, the shapes add nothing to the element count.
    std::vector<Polynomial> Extent = {};
    /// They are rather the readings between which the author must choose.
    bool IsAmbiguous = false;
    /// The id runs through data in a way that gives no count, and the element count may be too few.
    bool IsUnclear = false;
  };

  Verdict decide(bool HasElementCount) const {
    if (Free.empty())
      return {HasElementCount && keepsElementCount() ? Counts() : Needed};
    std::vector<Polynomial> Readings = Plain;
    if (Readings.size() == 1 && StopsShort && !HasOwnStore && freeWritesReduce())
      Readings.push_back(Readings[0] - 1);
    if (Readings.empty() && !(HasElementCount && freeWritesFollowIds()))
      Readings = widest(Hinted);
    if (Readings.empty() && FreeLimits.size() == 1 && AreFreeWritesLimited &&
        llvm::all_of(Counted, [](const Polynomial &Length) { return Length.asConstant(); }))
      Readings = FreeLimits;
    if (Readings.empty() && !freeWritesFollowIds() && !AreFreeWritesLimited) {
      Readings = Wrapped;
      if (Readings.empty() && MayFallShort && !summarize(K.Body).has(Effect::AsksGridSize))
        return {.IsUnclear = true};
    }
    if (HasElementCount && Readings.size() == 1 && isElementCount(Readings))
      return {};
    return {Readings, Readings.size() > 1};
  }

  bool WalksShapeless = false, HasOwnStore = false;

private:
  /// `y[i]` and `y[i + n]` fill two sections, so the first must stop where the second begins.
  void findSections() {
    const Polynomial Id = Table.builtin(Builtin::GlobalId, Axis);
    llvm::DenseMap<const Buffer *, const Touch *> First;
    for (const Touch &Access : Found.Touches) {
      if (!Access.isStore() || (Access.Under->Guarded & along(Axis)) != 0)
        continue;
      const Touch *Earlier = First.try_emplace(Access.Memory, &Access).first->second;
      if (Earlier->Indices.size() != Access.Indices.size())
        continue;
      for (auto [One, Other] : llvm::zip(Earlier->Indices, Access.Indices)) {
        const Polynomial Gap = Table.isNonNegative(Other - One) ? Other - One : One - Other;
        if (One.divide(Id).first == 1 && Table.isHost(One - Id) && Table.isHost(Gap) && Gap != 0 &&
            Gap != 1 && Table.isNonNegative(Gap) && (One == Id || Other == Id))
          if (const auto [Entry, IsNew] = Sections.try_emplace(Access.Memory, Gap);
              !IsNew && Table.isNonNegative(Entry->second - Gap))
            Entry->second = Gap;
      }
    }
    for (const Touch &Access : Found.Touches)
      if (const auto Entry = Sections.find(Access.Memory); Entry != Sections.end())
        Hinted.add(Entry->second);
  }

  /// Nothing for a store to one of several sections.
  std::optional<Walk> walkAlong(const Touch &Access) const {
    return Access.Writes && Sections.contains(Access.Memory) ? std::nullopt
                                                             : walkOf(Access, Axis, K, Found);
  }

  /// Whether an index is the id or a neighbour of it, under `%`, `min`, `max` or `clamp`.
  bool isWrappedId(const Polynomial &Index, unsigned Depth = 0) const {
    const Symbol *Outer = Table.asSymbol(Index);
    if (!Outer || Outer->What != Symbol::Kind::Operation)
      return Table.isHost(Index - Table.builtin(Builtin::GlobalId, Axis));
    return Depth < 2 && llvm::is_contained({Op::Rem, Op::Min, Op::Max, Op::Clamp}, Outer->Id) &&
           llvm::any_of(
               Outer->Operands,
               [&](const Polynomial &Inner) { return isWrappedId(Inner, Depth + 1); });
  }

  /// A load whose index follows the id, but is no walk.
  void readIrregular(const Touch &Load) {
    for (auto [Position, Index] : llvm::enumerate(Load.Indices)) {
      const Origin From = Table.originOf(Index);
      if ((From.mayIdentify() & along(Axis)) == 0 || From.Hidden == AllDirections)
        continue;
      const Polynomial Extent = Found.extentOf(Load, Position);
      if (isWrappedId(Index) && Table.isHost(Extent))
        Wrapped.add(Extent);
      MayFallShort |= !isAtMostOneOf(Found.lengthOf(Load.Memory), Counted);
    }
  }

  void readCounts(const Touch &Access) {
    const std::optional<Walk> Own = walkAlong(Access);
    const std::optional<Polynomial> &Below = Access.Under->Axes[Axis].Below;
    if (!Own && !Access.Writes && Access.Memory->Role != BufferKind::Shared &&
        !Access.Memory->Shape.empty())
      readIrregular(Access);
    if (!Own || Below == Polynomial(1))
      return;
    WalksShapeless |= Access.Memory->Shape.empty();
    const bool IsGuarded = !Access.Writes && (Access.Under->Guarded & along(Axis)) != 0;
    if (!Own->Offset || IsGuarded) {
      Hinted.add(Own->Offset ? Found.extentOf(Access, Own->Index) : Own->Count);
    } else if (Access.Writes) {
      Plain.add(Own->Count);
      HasOwnStore = true;
    } else {
      const Polynomial Extent = Found.extentOf(Access, Own->Index);
      Offsets &Seen = Loaded[Extent];
      Seen.HasZero |= *Own->Offset == 0;
      Seen.Highest = std::max(Seen.Highest, *Own->Offset);
    }
  }

  /// `x[i]` and `x[i + 1]` walk `n` places of `[n + 1]`. On `[n]` they may mean `n` or `n - 1`.
  void settleOffsets() {
    for (const auto &[Extent, Seen] : Loaded) {
      const bool HasRoom = Seen.Highest <= Extent.constantTerm() && !Extent.asConstant();
      (Seen.HasZero ? Plain : Hinted).add(HasRoom ? Extent - Seen.Highest : Extent);
      StopsShort |= !HasRoom && Seen.Highest > 0;
    }
  }

  bool isAtMostOneOf(const Polynomial &Count, ArrayRef<Polynomial> Limits) const {
    return llvm::any_of(
        Limits, [&](const Polynomial &Limit) { return Table.isNonNegative(Limit - Count); });
  }

  void readWrite(const Touch &Access) {
    const std::optional<Walk> Own = walkAlong(Access);
    const std::optional<Polynomial> &Below = Access.Under->Axes[Axis].Below;
    if (Own && Own->IsBounded) {
      Needed.add(Own->Count);
      IsCovered &= Own->IsWithinLength || isAtMostOneOf(Own->Count, Counted);
      IsExact &= Own->Offset == 0;
      return;
    }
    if (Below == Polynomial(1)) {
      Needed.add(1);
      IsExact = false;
      return;
    }
    for (const Counts *Readings : {&Plain, &Hinted})
      for (const Polynomial &Reading : *Readings)
        if (Below && Table.isNonNegative(Reading - *Below)) {
          Needed.add(Reading);
          IsCovered &= isAtMostOneOf(*Below, Counted);
          IsExact = false;
          return;
        }
    Free.push_back(&Access);
    AreFreeWritesLimited &= Below && Below->constantTerm() >= 0;
    if (Below)
      FreeLimits.add(*Below);
  }

  bool isElementCount(ArrayRef<Polynomial> Extent) const {
    return llvm::all_of(Extent, [&](const Polynomial &N) { return isAtMostOneOf(N, Counted); }) &&
           llvm::all_of(Counted, [&](const Polynomial &N) { return isAtMostOneOf(N, Extent); });
  }

  /// Where it is enough, it is replaced only to spare invocations that plainly do nothing.
  bool keepsElementCount() const {
    return !Needed.IsComplete ||
           (IsCovered && (!IsExact || K.Workgroup || summarize(K.Body).has(Effect::AsksGridSize) ||
                          isElementCount(Needed)));
  }

  /// Such a store may be what the id walks, so the loads alone must not decide.
  bool freeWritesFollowIds() const {
    return llvm::any_of(Free, [&](const Touch *Write) {
      return !Write->Atomic && Table.originOf(Write->Indices).mayIdentify() != 0 &&
             !walkOf(*Write, Axis, K, Found);
    });
  }

  bool freeWritesReduce() const {
    return llvm::all_of(Free, [&](const Touch *Write) {
      const Origin Place = Table.originOf(Write->Indices);
      return Write->Atomic || (Place.varies() == 0 && !Place.IsUnknown);
    });
  }

  /// Without those that are a factor of another, as a row's count is of the whole array's.
  static std::vector<Polynomial> widest(ArrayRef<Polynomial> Readings) {
    std::vector<Polynomial> Kept;
    llvm::copy_if(Readings, std::back_inserter(Kept), [&](const Polynomial &Reading) {
      return llvm::none_of(Readings, [&](const Polynomial &Other) {
        return Other != Reading && Other.divide(Reading).second == 0;
      });
    });
    return Kept;
  }

  struct Offsets {
    bool HasZero = false;
    Int128 Highest = 0;
  };

  const Kernel &K;
  unsigned Axis;
  Footprint &Found;
  Symbols &Table;
  std::vector<Polynomial> Counted;
  /// The length of a section of each result that has several.
  llvm::DenseMap<const Buffer *, Polynomial> Sections;
  /// By the extent that they index.
  std::map<Polynomial, Offsets> Loaded;
  /// From an index that is the id itself, and from those that only follow it.
  Counts Plain, Hinted;
  /// From an index that is held within its extent.
  Counts Wrapped;
  bool MayFallShort = false;
  /// What the writes that end by themselves need, whether the element count is as much, and whether
  /// each of them is at the id itself.
  Counts Needed;
  bool IsCovered = true, IsExact = true;
  /// The other writes, and the bounds that their conditions give.
  std::vector<const Touch *> Free;
  Counts FreeLimits;
  bool AreFreeWritesLimited = true;
  bool StopsShort = false;
};

} // namespace

static const Expr *spellGreatest(ArrayRef<Polynomial> Extent, const Symbols &Table, Builder &B) {
  const Expr *Greatest = nullptr;
  for (const Polynomial &Count : Extent) {
    const Expr *Spelt = Table.spell(Count, B);
    Greatest = Greatest ? B.op(Op::Max, Greatest, Spelt) : Spelt;
  }
  return Greatest;
}

static std::string describeReadings(const Kernel &K, unsigned Axis, unsigned Rank,
                                    ArrayRef<Polynomial> Readings, const Symbols &Table,
                                    Builder &B) {
  const auto GridWith = [&](const Polynomial &Reading) {
    SmallVector<std::string> Extents(Rank, "...");
    Extents[Axis] = describeExtent(Table.spell(Reading, B));
    return llvm::join(Extents, ", ");
  };
  return compose("'{}' has no grid, and its shapes leave open how far 'global_id.{}' runs; write "
                 "'grid({})' or 'grid({})' after its parameters",
                 K.Name, AxisNames[Axis], GridWith(Readings[0]), GridWith(Readings[1]));
}

/// A result of constant length, as VIR0 needs, beside an input of any length. They are one reading
/// for data that fits the result, so only the run can refuse them.
static bool mayAgree(ArrayRef<Polynomial> Readings) {
  return Readings.size() == 2 && Readings[0].asConstant().value_or(0) > 0 &&
         !Readings[1].asConstant();
}

static const Kernel *withAgreement(const Kernel *K, ArrayRef<Polynomial> Readings,
                                   const Symbols &Table, Builder &B) {
  const Expr *Count = Table.spell(Readings[0], B);
  Kernel Draft = *K;
  Draft.Grid = Count;
  Draft.Body = B.block([&] {
    B.intrinsic(Intrinsic::Assert, B.op(Op::Eq, Table.spell(Readings[1], B), Count),
                describeReadings(*K, 0, 1, Readings, Table, B));
    B.append(K->Body);
  });
  return B.finish(Draft);
}

/// Where no id is used, each invocation repeats the atomics of the first.
static void refuseRepetition(const Kernel &K, Footprint &Found, Builder &B, Diagnostics &Diags) {
  const std::vector<Polynomial> Counted = countedLengths(K, Found);
  const auto Longer = llvm::find_if(Counted, [](const Polynomial &N) { return N != 1 && N != 0; });
  if (Longer != Counted.end() && llvm::any_of(Found.Touches, [](const Touch &Access) {
        return Access.Atomic == AtomicOp::Add || Access.Atomic == AtomicOp::Xor;
      }))
    Diags.error(K.Loc, "'{}' has no grid and uses no id, so nothing says how often it runs", K.Name)
        .fix("write 'grid(1)' or 'grid({})' after its parameters",
             describeExtent(Found.Table.spell(*Longer, B)));
}

const Kernel *withDefaultGrid(const Kernel &K, Footprint &Found, Builder &B, Diagnostics &Diags) {
  unsigned Rank = 0;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    if (Found.firstUse(Builtin::GlobalId, Axis) || Found.firstUse(Builtin::GroupId, Axis))
      Rank = Axis + 1;
  const bool HasShapelessResult = llvm::any_of(bindingsOf(K), [](const BoundBuffer &Bound) {
    return Bound.Target->isResult() && Bound.Target->Shape.empty();
  });
  if (Rank == 0 && !K.Workgroup && llvm::none_of(bindingsOf(K), [](const BoundBuffer &Bound) {
        return Bound.Target->Shape.empty();
      }))
    refuseRepetition(K, Found, B, Diags);
  // The element count lays such workgroups out as a square or a cube, which suits only a kernel
  // that asks how it came out.
  const bool IsSquare = K.Workgroup && invocationsOf(K) != (*K.Workgroup)[0];
  const auto IsAtId = [&](const Touch &Access) {
    const std::optional<Walk> Own = walkOf(Access, 1, K, Found);
    return Own && Own->Offset;
  };
  if (IsSquare && (HasShapelessResult || (summarize(K.Body).has(Effect::AsksGridSize) &&
                                          llvm::none_of(Found.Touches, IsAtId))))
    return &K;
  const bool HasElementCount = Rank == 1 && !IsSquare;

  ExprList Grid;
  for (unsigned Axis = 0; Axis < Rank; ++Axis) {
    const AxisReader Reader(K, Axis, Found);
    const bool IsShapeless = HasShapelessResult || Reader.WalksShapeless;
    if (IsShapeless && (HasElementCount || IsSquare))
      return &K;
    const AxisReader::Verdict Read = Reader.decide(HasElementCount);
    if (Read.IsAmbiguous && HasElementCount && Reader.HasOwnStore && mayAgree(Read.Extent))
      return withAgreement(&K, Read.Extent, Found.Table, B);
    if (Read.IsAmbiguous) {
      Diags.error(K.Loc, "{}", describeReadings(K, Axis, Rank, Read.Extent, Found.Table, B));
      return &K;
    }
    if (Read.Extent.empty() && HasElementCount && !Read.IsUnclear)
      return &K;
    if (Read.Extent.empty() || IsShapeless) {
      Diags
          .error(K.Loc, "'{}' has no grid, and its shapes do not show how far 'global_id.{}' runs",
                 K.Name, AxisNames[Axis])
          .fix("write one after its parameters, as in 'grid({})'",
               Rank == 1 ? "count" : "columns, rows");
      return &K;
    }
    Grid.push_back(spellGreatest(Read.Extent, Found.Table, B));
  }
  Kernel Draft = K;
  Draft.Grid = Grid;
  return Grid.empty() ? &K : B.finish(Draft);
}

} // namespace vyre::linting
