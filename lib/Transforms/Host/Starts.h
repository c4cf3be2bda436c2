// Gives the buffers of a pipeline their starts, by launches that fill them.

#ifndef VYRE_LIB_TRANSFORMS_HOST_STARTS_H
#define VYRE_LIB_TRANSFORMS_HOST_STARTS_H

#include "vyre/IR/Rewriter.h"

#include <map>

namespace vyre {

/// A kernel that gives each element of its first parameter the value of its second: a scalar, or
/// with `Copies` the element of a buffer.
const Kernel *assignmentKernel(StringRef Name, Type Element, BufferKind TargetRole, bool Copies,
                               Builder &B);

class StartFiller {
public:
  StartFiller(Module &M, Builder &B) : M(M), B(B) {}

  /// Appends nothing for a start that is null or zero.
  void appendFill(const Buffer *Target, const Expr *Start);

  /// Appends the fills of the parameters, and gives those without their starts. `Body` is told of
  /// the new declarations.
  ArrayRef<const Decl *> startParameters(const Pipeline &P, Rewriter &Body);

private:
  const Kernel *fillKernelFor(Type Element);

  Module &M;
  Builder &B;
  std::map<Type::Kind, const Kernel *> Kernels;
};

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_HOST_STARTS_H
