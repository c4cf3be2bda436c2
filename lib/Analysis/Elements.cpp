#include "vyre/Analysis/Elements.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

ElementUses::ElementUses(const Kernel &K) : GridRank(std::max<size_t>(K.Grid.size(), 1)) {
  for (size_t Axis = GridRank; K.Workgroup && Axis < 3; ++Axis)
    if ((*K.Workgroup)[Axis] > 1)
      GridRank = Axis + 1;
  forEachStmt(K.Body, [&](const Stmt *S) {
    const auto *Let = dyn_cast<LetStmt>(S);
    if (Let && Let->variable()->Role == VariableKind::Let && Let->value()->operands().empty() &&
        !Let->value()->has(Effect::ReadsVariable))
      Aliases[Let->variable()] = resolve(Let->value());
  });
  forEachAccess(K.Body, [&](const MemoryAccess &Found) { record(Found); });
}

const Expr *ElementUses::resolve(const Expr *E) const {
  const Expr *Aliased = Aliases.lookup(asVariable(E));
  return Aliased ? Aliased : E;
}

std::optional<unsigned> ElementUses::axisOf(const Expr *E) const {
  const auto *Id = dyn_cast<BuiltinExpr>(resolve(E));
  return Id && Id->id() == Builtin::GlobalId ? std::optional(Id->axis()) : std::nullopt;
}

std::optional<ElementUses::Axes> ElementUses::ownAxes(ArrayRef<const Expr *> Indices) const {
  Axes Named;
  for (const Expr *Index : Indices) {
    const std::optional<unsigned> Axis = axisOf(Index);
    if (!Axis || *Axis >= GridRank || llvm::is_contained(Named, *Axis))
      return std::nullopt;
    Named.push_back(*Axis);
  }
  return Named.size() == GridRank ? std::optional(Named) : std::nullopt;
}

void ElementUses::record(const MemoryAccess &Found) {
  if (Found.Place.Target->Role > BufferKind::InOut)
    return;
  Use &Seen = Uses[Found.Place.Target];
  const bool IsPlain = Found.How != MemoryAccess::Kind::Atomic && Found.Place.Lanes == 1;
  const std::optional<Axes> Named = IsPlain ? ownAxes(Found.Indices) : std::nullopt;
  if (!Seen.Own)
    Seen.Own = Named;
  Seen.ReachesOthers |= !Named || Named != Seen.Own;
}

namespace {

/// How the paths through some code treat a buffer, from best to worst.
enum class Outcome : uint8_t { AllStore, Untouched, MayLoadOrLeave };

Outcome follow(Block Body, const Buffer *Target) {
  for (const Stmt *S : Body) {
    bool Loads = false;
    for (const Expr *Operand : S->operands())
      forEachExpr(Operand, [&](const Expr *E) {
        const std::optional<MemoryAccess> Found = accessOf(E);
        Loads |= Found && Found->Place.Target == Target;
      });
    if (Loads || isa<ReturnStmt>(S))
      return Outcome::MayLoadOrLeave;
    if (const auto *Store = dyn_cast<StoreStmt>(S); Store && Store->access().Target == Target)
      return Outcome::AllStore;

    Outcome Worst = S->blocks().empty() || S->isLoop() ? Outcome::Untouched : Outcome::AllStore;
    for (const Block Inner : S->blocks())
      Worst = std::max(Worst, follow(Inner, Target));
    if (Worst != Outcome::Untouched)
      return Worst;
  }
  return Outcome::Untouched;
}

} // namespace

bool storesFirst(Block Body, const Buffer *Target) {
  return follow(Body, Target) == Outcome::AllStore;
}

} // namespace vyre
