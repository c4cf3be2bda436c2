#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <algorithm>

namespace vyre {

void forEachStmt(Block Body, function_ref<void(const Stmt *)> Visit) {
  for (const Stmt *S : Body) {
    Visit(S);
    for (const Block Inner : S->blocks())
      forEachStmt(Inner, Visit);
  }
}

void forEachExpr(const Expr *Root, function_ref<void(const Expr *)> Visit) {
  Visit(Root);
  for (const Expr *Operand : Root->operands())
    forEachExpr(Operand, Visit);
}

void forEachExpr(Block Body, function_ref<void(const Expr *)> Visit) {
  forEachStmt(Body, [&](const Stmt *S) {
    for (const Expr *Operand : S->operands())
      forEachExpr(Operand, Visit);
  });
}

std::optional<MemoryAccess> accessOf(const Expr *E) {
  if (const auto *Load = dyn_cast<LoadExpr>(E))
    return MemoryAccess{MemoryAccess::Kind::Load, E, Load->access(), Load->indices()};
  if (const auto *Atomic = dyn_cast<AtomicExpr>(E))
    return MemoryAccess{MemoryAccess::Kind::Atomic, E, Atomic->access(), Atomic->indices()};
  return std::nullopt;
}

std::optional<MemoryAccess> accessOf(const Stmt *S) {
  if (const auto *Store = dyn_cast<StoreStmt>(S))
    return MemoryAccess{MemoryAccess::Kind::Store, S, Store->access(), Store->indices()};
  return std::nullopt;
}

void forEachAccess(Block Body, function_ref<void(const MemoryAccess &)> Visit) {
  const auto VisitNode = [&](const auto *Site) {
    if (const std::optional<MemoryAccess> Found = accessOf(Site))
      Visit(*Found);
  };
  forEachStmt(Body, [&](const Stmt *S) {
    for (const Expr *Operand : S->operands())
      forEachExpr(Operand, VisitNode);
    VisitNode(S);
  });
}

const Decl *declOf(const Expr *E) {
  if (const auto *Ref = dyn_cast<RefExpr>(E))
    return Ref->decl();
  if (const auto *Length = dyn_cast<LengthExpr>(E))
    return Length->buffer();
  const std::optional<MemoryAccess> Found = accessOf(E);
  return Found ? Found->Place.Target : nullptr;
}

void forEachMention(const Stmt *S, function_ref<void(const Decl *)> Visit) {
  const auto *Declare = dyn_cast<DeclareStmt>(S);
  for (const Expr *Operand : Declare ? Declare->buffer()->Shape : S->operands())
    forEachExpr(Operand, [&](const Expr *E) {
      if (const Decl *Named = declOf(E))
        Visit(Named);
    });
  if (const auto *Assign = dyn_cast<AssignStmt>(S))
    Visit(Assign->variable());
  else if (const auto *Store = dyn_cast<StoreStmt>(S))
    Visit(Store->access().Target);
}

const Decl *declaredBy(const Stmt *S) {
  if (const auto *Let = dyn_cast<LetStmt>(S))
    return Let->variable();
  if (const auto *Loop = dyn_cast<ForStmt>(S))
    return Loop->counter();
  const auto *Declare = dyn_cast<DeclareStmt>(S);
  return Declare ? Declare->buffer() : nullptr;
}

Block throughLastBarrier(Block Body) {
  while (!Body.empty() && !Body.back()->has(Effect::Barrier))
    Body = Body.drop_back();
  return Body;
}

SmallVector<const Buffer *> declaredBuffers(Block Body, BufferKind Role) {
  SmallVector<const Buffer *> Found;
  forEachStmt(Body, [&](const Stmt *S) {
    if (const auto *Declare = dyn_cast<DeclareStmt>(S); Declare && Declare->buffer()->Role == Role)
      Found.push_back(Declare->buffer());
  });
  return Found;
}

bool neverFallsThrough(Block Body) {
  return llvm::any_of(Body, [](const Stmt *S) {
    if (const auto *Loop = dyn_cast<WhileStmt>(S))
      return asLiteral(Loop->condition()) == Value::fromBool(true) &&
             !summarize(Loop->body()).has(Effect::Breaks);
    if (isa<IfStmt, BlockStmt>(S))
      return S->has(Effect::Jumps | Effect::MayNotEnd) &&
             llvm::all_of(S->blocks(), neverFallsThrough);
    return isa<BreakStmt, ContinueStmt, ReturnStmt>(S);
  });
}

/// Compares what two expressions of one kind hold besides their type and operands.
static bool hasSamePayload(const Expr *Left, const Expr *Right) {
  switch (Left->kind()) {
  case ExprKind::Literal:
    return asLiteral(Left) == asLiteral(Right);
  case ExprKind::Ref:
    return cast<RefExpr>(Left)->decl() == cast<RefExpr>(Right)->decl();
  case ExprKind::Builtin:
    return cast<BuiltinExpr>(Left)->id() == cast<BuiltinExpr>(Right)->id() &&
           cast<BuiltinExpr>(Left)->axis() == cast<BuiltinExpr>(Right)->axis();
  case ExprKind::Length:
    return cast<LengthExpr>(Left)->buffer() == cast<LengthExpr>(Right)->buffer();
  case ExprKind::Op:
    return cast<OpExpr>(Left)->op() == cast<OpExpr>(Right)->op();
  case ExprKind::Cast:
  case ExprKind::Bitcast:
  case ExprKind::Vector:
    return true;
  case ExprKind::Lane:
    return cast<LaneExpr>(Left)->lane() == cast<LaneExpr>(Right)->lane();
  case ExprKind::Load:
    return cast<LoadExpr>(Left)->access() == cast<LoadExpr>(Right)->access();
  case ExprKind::Atomic:
    return cast<AtomicExpr>(Left)->op() == cast<AtomicExpr>(Right)->op() &&
           cast<AtomicExpr>(Left)->ordering() == cast<AtomicExpr>(Right)->ordering() &&
           cast<AtomicExpr>(Left)->access() == cast<AtomicExpr>(Right)->access();
  case ExprKind::Call:
    return cast<CallExpr>(Left)->callee() == cast<CallExpr>(Right)->callee();
  case ExprKind::Opaque:
    return cast<OpaqueExpr>(Left)->name() == cast<OpaqueExpr>(Right)->name() &&
           cast<OpaqueExpr>(Left)->payload() == cast<OpaqueExpr>(Right)->payload();
  }
  llvm_unreachable("unknown expression");
}

bool isSameTree(const Expr *Left, const Expr *Right) {
  return Left == Right ||
         (Left->kind() == Right->kind() && Left->type() == Right->type() &&
          Left->summary().Size == Right->summary().Size && hasSamePayload(Left, Right) &&
          std::ranges::equal(Left->operands(), Right->operands(), isSameTree));
}

bool isHostExpr(const Expr *E, bool InPipeline) {
  if (const Variable *Read = asVariable(E))
    return (InPipeline || Read->isHostValue()) && !Read->Ty.isVector();
  if (const auto *Id = dyn_cast<BuiltinExpr>(E))
    return isRankId(Id->id());
  if (const auto *Length = dyn_cast<LengthExpr>(E))
    return InPipeline || !Length->buffer()->IsList;
  return isa<LiteralExpr, OpExpr, CastExpr, BitcastExpr>(E) && !E->has(Effect::SeesSubgroup) &&
         llvm::all_of(E->operands(),
                      [&](const Expr *Operand) { return isHostExpr(Operand, InPipeline); });
}

} // namespace vyre
