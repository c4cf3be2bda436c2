#include "AtomicUses.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {

/// Each cell takes a register throughout, and a reduction at the end.
constexpr size_t MaxCells = 8;

std::optional<Op> operatorOf(AtomicOp Id) {
  constexpr std::array Operators = {Op::Add, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor};
  return Id <= AtomicOp::Xor ? std::optional(Operators[static_cast<size_t>(Id)]) : std::nullopt;
}

/// Atomics of different kinds do not commute, unless they name different elements.
static bool commute(const AtomicExpr *Left, const AtomicExpr *Right) {
  const auto Differ = [](const auto &Pair) {
    const auto [First, Second] = Pair;
    return asInteger(First) && asInteger(Second) && asInteger(First) != asInteger(Second);
  };
  return Left->op() == Right->op() ||
         (Left->indices().size() == Right->indices().size() &&
          llvm::any_of(llvm::zip(Left->indices(), Right->indices()), Differ));
}

AtomicUses::AtomicUses(const Kernel &K, PassContext &Context) : K(K), B(Context.B), Known(K.Body) {
  llvm::MapVector<const Buffer *, SmallVector<const AtomicExpr *>> Unused;
  forEachStmt(K.Body, [&](const Stmt *S) {
    const auto *Atomic = isa<EvalStmt>(S) ? dyn_cast<AtomicExpr>(S->operand(0)) : nullptr;
    if (Atomic && operatorOf(Atomic->op()) && Atomic->access().Target->isResult())
      Unused[Atomic->access().Target].push_back(Atomic);
  });
  llvm::DenseMap<const Buffer *, size_t> Accesses;
  forEachAccess(K.Body, [&](const MemoryAccess &Use) { ++Accesses[Use.Place.Target]; });

  for (const auto &[Memory, Atomics] : Unused) {
    const AtomicOp First = Atomics.front()->op();
    const bool IsOneKind =
        llvm::all_of(Atomics, [&](const AtomicExpr *Atomic) { return Atomic->op() == First; });
    const auto CommutesWithAll = [&, All = ArrayRef(Atomics)](const AtomicExpr *Atomic) {
      return llvm::all_of(All, [&](const AtomicExpr *Other) { return commute(Atomic, Other); });
    };
    constexpr size_t MostCompared = 256;
    if (Accesses[Memory] == Atomics.size() &&
        (IsOneKind || (Atomics.size() <= MostCompared && llvm::all_of(Atomics, CommutesWithAll))))
      for (const AtomicExpr *Atomic : Atomics)
        classify(Atomic, IsOneKind);
    else
      Context.Diags.remark(Atomics.front()->loc(),
                           "combine-atomics: the atomics on '{}' stay, because other accesses can "
                           "tell their order",
                           Memory->Name);
  }
}

void AtomicUses::classify(const AtomicExpr *Atomic, bool MayUseTable) {
  if (addToCell(Atomic) || !MayUseTable)
    return;
  // Where the position moves with each axis of a workgroup, no two of its invocations meet.
  const Polynomial Position = Known.positionOf(*accessOf(Atomic));
  const auto Ignores = [&](unsigned Axis) {
    return Position.divide(Known.of(B.builtin(Builtin::GlobalId, Axis))).first == 0;
  };
  if (Ignores(0) || (!K.Workgroup && K.Grid.size() > 1 && Ignores(1)))
    Tables.insert({Atomic->access().Target, Atomic});
}

bool AtomicUses::addToCell(const AtomicExpr *Atomic) {
  AtomicCell New{Atomic, {}, {}};
  std::array<bool, 3> Keys = IsKeyedBy;
  bool IsUniform = true;
  for (const Expr *Index : Atomic->indices()) {
    const Polynomial Form = New.Place.emplace_back(Known.of(Index));
    if (!Known.isFixed(Form, [](const Variable *) { return true; }))
      return false;
    New.Indices.push_back(Known.spell(Form, Index->type(), B));
    forEachExpr(New.Indices.back(), [&](const Expr *E) {
      const auto *Id = dyn_cast<BuiltinExpr>(E);
      // Without a workgroup yet, the pass can give each row its own.
      if (Id && Id->id() == Builtin::GlobalId && Id->axis() > 0 && !K.Workgroup)
        Keys[Id->axis()] = true;
      else if (Id)
        IsUniform &= Id->id() == Builtin::GroupId || isRankId(Id->id());
    });
  }
  const auto *Same = llvm::find_if(Cells, [&](const AtomicCell &Other) {
    return Other.Model->access().Target == Atomic->access().Target &&
           Other.Model->op() == Atomic->op() && Other.Place == New.Place &&
           std::ranges::equal(Other.Indices, New.Indices, isSameTree);
  });
  if (!IsUniform || (Same == Cells.end() && Cells.size() == MaxCells))
    return false;
  CellOf[Atomic] = Same - Cells.begin();
  if (Same == Cells.end())
    Cells.push_back(std::move(New));
  IsKeyedBy = Keys;
  return true;
}

} // namespace vyre
