// Read-only walks, and questions that any kind of node can answer.

#ifndef VYRE_IR_WALK_H
#define VYRE_IR_WALK_H

#include "vyre/IR/Module.h"

#include <optional>

namespace vyre {

/// Visits parents before children. Neither walk enters a called function.
void forEachStmt(Block Body, function_ref<void(const Stmt *)> Visit);
void forEachExpr(const Expr *Root, function_ref<void(const Expr *)> Visit);
void forEachExpr(Block Body, function_ref<void(const Expr *)> Visit);

/// A load, a store or an atomic, seen the same way.
struct MemoryAccess {
  enum class Kind : uint8_t { Load, Store, Atomic };

  Kind How;
  const Node *Site;
  Access Place;
  ArrayRef<const Expr *> Indices;
};

std::optional<MemoryAccess> accessOf(const Expr *E);
std::optional<MemoryAccess> accessOf(const Stmt *S);
void forEachAccess(Block Body, function_ref<void(const MemoryAccess &)> Visit);

/// The variable or buffer that an expression itself names, or null.
const Decl *declOf(const Expr *E);
/// What a statement, its operands and its shape use, assign or store to. Its blocks are not
/// entered.
void forEachMention(const Stmt *S, function_ref<void(const Decl *)> Visit);

/// The variable, counter or buffer that a statement declares, or null.
const Decl *declaredBy(const Stmt *S);

/// The statements up to and including the last one that holds a barrier.
Block throughLastBarrier(Block Body);

/// The Shared and Local buffers that a body declares.
SmallVector<const Buffer *> declaredBuffers(Block Body, BufferKind Role);

/// Whether control never reaches the end of a block: each path jumps or loops for ever.
bool neverFallsThrough(Block Body);

/// Whether two expressions are the same tree over the same declarations.
bool isSameTree(const Expr *Left, const Expr *Right);

/// Whether an expression uses only what the host knows before the launch. In a pipeline it knows
/// every variable.
bool isHostExpr(const Expr *E, bool InPipeline = false);

} // namespace vyre

#endif // VYRE_IR_WALK_H
