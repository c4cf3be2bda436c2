// Turns a launch that takes parts of buffers into launches that take whole ones.

#ifndef VYRE_LIB_TRANSFORMS_HOST_LOWERPARTS_H
#define VYRE_LIB_TRANSFORMS_HOST_LOWERPARTS_H

#include "IndexedRoutine.h"

#include "vyre/Analysis/Parts.h"
#include "vyre/IR/Rewriter.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

namespace vyre {

/// Adds the kernels and pipelines that it makes to the module.
class PartLowering {
public:
  PartLowering(Module &M, PassContext &Context);

  /// The statements that replace a launch of `K`, or of a pipeline if that is null. `Caller`
  /// rewrites the arguments, and must rewrite the result too, which may pass parts again.
  Block lower(const LaunchStmt *S, const Kernel *K, Rewriter &Caller);

  /// What stands for `len` of a view in such statements, or null for any other expression.
  const Expr *lengthOfView(const Expr *E) const;

private:
  struct Part : BufferPart {
    /// Each is a `u32` within its extent.
    ExprList Checked = {};
    const Expr *Count = nullptr;
    const Expr *Position = nullptr;
    /// The temporary that the launch takes in its place, if it cannot be indexed.
    const Buffer *Copy = nullptr;
  };

  struct Variant {
    const Routine *Callee = nullptr;
    SmallVector<ArgumentSource> Sources;
  };

  void appendLowered(const LaunchStmt *S, const Routine &Callee, const Kernel *K,
                     LaunchArguments &Given);
  void failIf(const Expr *Condition, StringRef Cause);
  void locate(Part &Each, const Expr *AsWritten);
  void requireDisjoint(ArrayRef<Part> Parts, StringRef Callee);
  void requireLength(const Part &Each, StringRef Callee, const LaunchArguments &Given);
  SmallVector<IndexedParameter> chooseIndexing(MutableArrayRef<Part> Parts, const Routine &Callee,
                                               const Kernel *K);
  const Expr *argumentFor(const ArgumentSource &Source, ArrayRef<Part> Parts,
                          const LaunchArguments &Given);
  const Kernel *prepared(const Kernel *K);
  const Variant &variantOf(const Routine &Callee, const Kernel *K,
                           ArrayRef<IndexedParameter> Indexed);
  void appendAssignment(const Expr *Target, const Expr *Source, bool Copies);
  std::string freshRoutineName(StringRef Base) const;

  Module &M;
  PassContext &Context;
  Builder &B;
  /// As they were before their calls were expanded.
  llvm::StringMap<const Pipeline *> Pipelines;
  llvm::DenseMap<const Kernel *, const Kernel *> Prepared;
  llvm::StringMap<Variant> Variants;
  llvm::StringMap<const Kernel *> Assignments;
  llvm::DenseMap<const Decl *, const Expr *> ViewLengths;
};

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_HOST_LOWERPARTS_H
