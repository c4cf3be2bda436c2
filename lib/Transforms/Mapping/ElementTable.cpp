#include "ElementTable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetOperations.h"

#include "vyre/Analysis/Writes.h"

namespace vyre {

ElementTable::ElementTable(ArrayRef<Pack> Packs, Forms &Known) : Known(Known) {
  for (const Pack &Piece : Packs) {
    Known.learn(Piece.Body);
    forEachStmt(Piece.Body, [&](const Stmt *S) { Changing.insert(definedBy(S)); });
  }
  for (const Pack &Piece : Packs)
    excludeOverlaps(Piece);
  llvm::set_intersect(Excluded, Written);
  for (const Pack &Piece : Packs) {
    Stored OnEveryPath;
    follow(Piece.Body, Piece, OnEveryPath, /*IsInLoop=*/false);
    for (Element *Target : OnEveryPath)
      Target->IsAlwaysStored = true;
  }
}

bool ElementTable::isKnownBeforehand(const MemoryAccess &Use) {
  return Use.Place.Target->Role <= BufferKind::InOut && Use.How != MemoryAccess::Kind::Atomic &&
         Use.Place.Lanes == 1 && llvm::all_of(Use.Indices, [&](const Expr *Index) {
           return Index->type().bits() == 32 &&
                  Known.isFixed(Known.of(Index),
                                [&](const Variable *Input) { return Changing.contains(Input); });
         });
}

/// A written element can live in a variable only if each other access of its pack visibly names
/// the same element or another one.
void ElementTable::excludeOverlaps(const Pack &Piece) {
  llvm::SmallDenseMap<const Buffer *, MemoryAccess> First;

  forEachAccess(Piece.Body, [&](const MemoryAccess &Use) {
    const Buffer *Memory = Use.Place.Target;
    if (!Memory->isWritable())
      return;
    if (Use.How != MemoryAccess::Kind::Load)
      Written.insert(Memory);
    const MemoryAccess &Other = First.try_emplace(Memory, Use).first->second;
    const auto DifferByConstant = [&](const Expr *Left, const Expr *Right) {
      const std::optional<Int128> Gap = (Known.of(Left) - Known.of(Right)).asConstant();
      return Left->type() == Right->type() && Gap && *Gap > INT32_MIN && *Gap < INT32_MAX;
    };
    if (!isKnownBeforehand(Use) ||
        !std::ranges::equal(Use.Indices, Other.Indices, DifferByConstant))
      Excluded.insert(Memory);
  });
}

Element *ElementTable::record(const MemoryAccess &Use, const Pack &Piece) {
  if (Excluded.contains(Use.Place.Target) || !isKnownBeforehand(Use))
    return nullptr;
  Element New{Use.Place.Target, {}, {}, Use.Site->loc()};
  for (const Expr *Index : Use.Indices) {
    New.Indices.push_back(Known.of(Index));
    New.IndexTypes.push_back(Index->type().kind());
  }
  const Int128 Lane = New.Indices.back().constantTerm() & (VectorLanes - 1);
  std::vector<Polynomial> Start = New.Indices;
  Start.back() = Start.back() - Lane;

  const Pack *Owner = Written.contains(New.Memory) ? &Piece : nullptr;
  Quad *&Neighbours = QuadsByPlace[{New.Memory, Owner, Start, New.IndexTypes}];
  if (!Neighbours)
    Neighbours = &Quads.emplace_back(Quad{Start});
  Element *&Found = Neighbours->Lanes[Lane];
  if (!Found)
    Found = &Elements.emplace_back(std::move(New));
  return Sites[{&Piece, Use.Site}] = Found;
}

void ElementTable::follow(Block Body, const Pack &Piece, Stored &OnEveryPath, bool IsInLoop) {
  const auto FollowLoad = [&](const Expr *E, bool Repeats) {
    const std::optional<MemoryAccess> Use = accessOf(E);
    Element *Read = Use ? record(*Use, Piece) : nullptr;
    if (!Read)
      return;
    if (Read->Storer || (Repeats && Written.contains(Read->Memory)))
      Reloads.insert(E);
    if (OnEveryPath.contains(Read))
      return;
    Read->Loader = !Read->IsLoaded || Read->Loader == &Piece ? &Piece : nullptr;
    Read->IsLoaded = true;
  };
  for (const Stmt *S : Body) {
    for (const Expr *Operand : S->operands())
      forEachExpr(Operand, [&](const Expr *E) { FollowLoad(E, IsInLoop || isa<WhileStmt>(S)); });
    if (const std::optional<MemoryAccess> Use = accessOf(S)) {
      if (Element *Target = record(*Use, Piece)) {
        Target->Storer = &Piece;
        OnEveryPath.insert(Target);
      }
    } else if (const auto *Branch = dyn_cast<IfStmt>(S)) {
      Stored Otherwise = OnEveryPath;
      follow(Branch->thenBody(), Piece, OnEveryPath, IsInLoop);
      follow(Branch->elseBody(), Piece, Otherwise, IsInLoop);
      llvm::set_intersect(OnEveryPath, Otherwise);
    } else if (S->isLoop()) {
      Stored Inside = OnEveryPath;
      follow(S->blocks()[0], Piece, Inside, /*IsInLoop=*/true);
    } else if (isa<BlockStmt>(S)) {
      follow(S->blocks()[0], Piece, OnEveryPath, IsInLoop);
    }
  }
}

} // namespace vyre
