// Shrinks a program while it keeps some property, such as showing a fault of the compiler.

#ifndef VYRE_REDUCE_REDUCE_H
#define VYRE_REDUCE_REDUCE_H

#include "vyre/IR/Module.h"

#include "llvm/ADT/DenseSet.h"

namespace vyre {

/// Drops routines, statements, parameters and attributes, and simplifies expressions, until no
/// single such edit leaves an interesting program. `IsInteresting` sees only programs that verify,
/// and the result is the last one that it accepted, or else `Original`. With `Editable`, the
/// statements and expressions outside that set stay as they are.
Module reduce(const Module &Original, Context &Ctx,
              function_ref<bool(const Module &)> IsInteresting,
              const llvm::DenseSet<const Node *> *Editable = nullptr);

} // namespace vyre

#endif // VYRE_REDUCE_REDUCE_H
