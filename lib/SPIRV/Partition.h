// Cuts a very long list of statements into functions. SPIR-V's validator takes time that grows with
// the square of a function's branches; drivers inline the functions again.

#ifndef VYRE_LIB_SPIRV_PARTITION_H
#define VYRE_LIB_SPIRV_PARTITION_H

#include "vyre/IR/Module.h"

#include "llvm/ADT/DenseSet.h"

namespace vyre::spirv {

struct Part {
  Block Statements;
  bool IsFunction;
};

/// A list with few branches is one part, which stays where it is.
SmallVector<Part, 1> partition(Block Body);

/// The declarations that are mentioned outside the function that they end up in.
llvm::DenseSet<const Decl *> crossingDeclarations(Block Body);

} // namespace vyre::spirv

#endif // VYRE_LIB_SPIRV_PARTITION_H
