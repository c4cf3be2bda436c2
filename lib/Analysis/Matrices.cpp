#include "vyre/Analysis/Matrices.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

constexpr std::array UsesInOrder = {MatrixUse::Sum, MatrixUse::Left, MatrixUse::Right};

llvm::DenseMap<const Buffer *, MatrixUse> findMatrices(Block Body) {
  llvm::DenseMap<const Buffer *, MatrixUse> Uses;
  if (summarize(Body).has(Effect::UsesMatrices))
    forEachStmt(Body, [&](const Stmt *S) {
      if (asIntrinsic(S, Intrinsic::MatrixMultiplyAdd))
        for (auto [Operand, Use] : llvm::zip(S->operands(), UsesInOrder))
          Uses.try_emplace(asBuffer(Operand), Use);
    });
  return Uses;
}

static bool isSoundProduct(const Stmt *S, const llvm::DenseMap<const Buffer *, MatrixUse> &Uses) {
  for (auto [Operand, Use] : llvm::zip(S->operands(), UsesInOrder)) {
    const Buffer *Matrix = asBuffer(Operand);
    if (Uses.at(Matrix) != Use || Matrix->Role != BufferKind::Local || Matrix->rank() != 2 ||
        Matrix->Ty.isVector() || Matrix->Ty.isBool())
      return false;
  }
  const auto Extent = [&](size_t Operand, size_t Axis) {
    return asInteger(asBuffer(S->operand(Operand))->Shape[Axis]);
  };
  return Extent(0, 0) == Extent(1, 0) && Extent(0, 1) == Extent(2, 1) &&
         Extent(1, 1) == Extent(2, 0) && S->operand(1)->type() == S->operand(2)->type();
}

void verifyMatrices(Block Body, Diagnostics &Diags) {
  if (!summarize(Body).has(Effect::UsesMatrices) || Diags.errorCount() > 0)
    return;
  const llvm::DenseMap<const Buffer *, MatrixUse> Uses = findMatrices(Body);
  forEachStmt(Body, [&](const Stmt *S) {
    const bool Loads = asIntrinsic(S, Intrinsic::MatrixLoad);
    if (asIntrinsic(S, Intrinsic::MatrixMultiplyAdd)) {
      if (!isSoundProduct(S, Uses))
        Diags.error(S->loc(), "these matrices make no product")
            .fix("give 'local' numbers shaped [m, n], [m, k] and [k, n], each always in the same "
                 "place");
    } else if (Loads || asIntrinsic(S, Intrinsic::MatrixStore)) {
      const Buffer *Tile = asBuffer(S->operand(Loads ? 1 : 0));
      if (!Uses.contains(asBuffer(S->operand(Loads ? 0 : 1))) || Tile->Role != BufferKind::Shared ||
          Tile->Ty.isBool() || (Loads && !isa<LiteralExpr>(S->operands().back())))
        Diags.error(S->loc(), "this does not move a matrix to or from Shared memory")
            .fix("name a matrix of some product, 'shared' numbers, and a constant layout");
    } else {
      forEachMention(S, [&](const Decl *Mentioned) {
        if (Uses.contains(dyn_cast<Buffer>(Mentioned)))
          Diags
              .error(S->loc(), "'{}' is a matrix, whose elements no invocation can reach",
                     Mentioned->Name)
              .fix("store it to Shared memory first");
      });
    }
  });
}

} // namespace vyre
