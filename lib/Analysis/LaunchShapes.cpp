// Finds the buffers that a launch may pass for another shape.

#include "vyre/Analysis/Launches.h"
#include "vyre/Analysis/Parts.h"
#include "vyre/IR/Rewriter.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

SmallVector<size_t> axesToCheck(const Buffer *Param, const LaunchArguments &Given, Builder &B) {
  const Buffer *Argument = asBuffer(Given.lookup(Param));
  SmallVector<size_t> Axes;
  for (auto [Axis, Extent] : llvm::enumerate(Param->Shape))
    if (!isSameOnHost(inCallerTerms(Extent, Given, B), Argument->Shape[Axis]))
      Axes.push_back(Axis);
  // A single one follows from the others and the length.
  if (Axes.size() == 1)
    Axes.clear();
  return Axes;
}

SmallVector<const Buffer *> sameShapeParameters(const LaunchStmt &Launch,
                                                const LaunchArguments &Given) {
  SmallVector<const Buffer *> Params;
  for (const uint32_t Position : Launch.sameShape())
    if (Position < Launch.positional().size())
      if (const auto *Param = dyn_cast<Buffer>(Given.begin()[Position].first);
          Param && Param->rank() > 1 && asBuffer(Given.lookup(Param))->rank() > 1)
        Params.push_back(Param);
  return Params;
}

/// The positions of the arguments that may differ from their parameters in more than the length.
static SmallVector<uint32_t> doubtfulArguments(const LaunchStmt &Launch, const Module &M) {
  const Routine *Callee = M.find(Launch.callee());
  std::optional<LaunchArguments> Given =
      Callee ? llvm::expectedToOptional(matchArguments(Launch, *Callee)) : std::nullopt;
  Context Scratch;
  Builder B(Scratch);
  if (!Given)
    return {};
  viewParts(*Given, B);
  if (llvm::errorToBool(solveSizes(*Callee, *Given, B)))
    return {};
  SmallVector<uint32_t> Positions;
  for (size_t Position = 0; Position < Launch.positional().size(); ++Position) {
    const auto [Named, Argument] = Given->begin()[Position];
    const auto *Param = dyn_cast<Buffer>(Named);
    if (!Param || Param->rank() == 1)
      continue;
    const size_t Rank = asBuffer(Argument)->rank();
    if (Rank > 1 && (Rank != Param->rank() || !axesToCheck(Param, *Given, B).empty()))
      Positions.push_back(Position);
  }
  return Positions;
}

SmallVector<uint32_t> reshapedArguments(const LaunchStmt &Launch, const Module &M) {
  SmallVector<uint32_t> Positions = doubtfulArguments(Launch, M);
  llvm::erase_if(Positions,
                 [&](uint32_t At) { return llvm::is_contained(Launch.sameShape(), At); });
  return Positions;
}

const Pipeline *withoutNeedlessShapeChecks(const Pipeline *P, const Module &M, Builder &B) {
  struct Pruner : Rewriter {
    Pruner(const Module &M, Builder &B) : Rewriter(B), M(M) {}
    void rewriteStmt(const Stmt *S) override {
      const auto *Launch = dyn_cast<LaunchStmt>(S);
      if (!Launch || Launch->sameShape().empty())
        return rewriteChildren(S);
      SmallVector<uint32_t> Kept = doubtfulArguments(*Launch, M);
      llvm::erase_if(Kept,
                     [&](uint32_t At) { return !llvm::is_contained(Launch->sameShape(), At); });
      B.at(S->loc()).launch(Launch->callee(), S->operands(), Launch->names(), Kept);
      B.noteLast(S->virNote());
    }
    const Module &M;
  };
  Pipeline Draft = *P;
  Draft.Body = Pruner(M, B).rewrite(P->Body);
  return Draft.Body == P->Body ? P : B.finish(Draft);
}

} // namespace vyre
