#include "vyre/Analysis/Writes.h"

#include "vyre/Analysis/Parts.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

const Decl *definedBy(const Stmt *S) {
  const auto *Assign = dyn_cast<AssignStmt>(S);
  return Assign ? Assign->variable() : declaredBy(S);
}

bool isCopiedInto(const Buffer *Memory, Block Body) {
  bool Found = false;
  forEachStmt(Body, [&](const Stmt *S) {
    const auto *Called = dyn_cast<IntrinsicStmt>(S);
    Found |= Called && Called->isAsyncCopy() && asBuffer(S->operand(0)) == Memory;
  });
  return Found;
}

bool mayWrite(const Stmt *Root, const Buffer *Memory, const Module &M) {
  bool Found = false;
  forEachStmt(Root, [&](const Stmt *S) {
    if (const auto *Store = dyn_cast<StoreStmt>(S)) {
      Found |= Store->access().Target == Memory;
    } else if (const auto *Called = dyn_cast<IntrinsicStmt>(S)) {
      for (auto [Letter, Operand] : llvm::zip(Called->info().operandLetters(), S->operands()))
        Found |= Letter == 'w' && asBuffer(Operand) == Memory;
    } else if (const auto *Launch = dyn_cast<LaunchStmt>(S)) {
      for (const auto &[Param, Argument] :
           llvm::cantFail(matchArguments(*Launch, *M.find(Launch->callee()))))
        Found |= passedBuffer(Param, Argument) == Memory && cast<Buffer>(Param)->isWritable();
    }
  });
  return Found;
}

const Buffer *treeBufferOf(const Stmt *S) {
  const auto *Called = dyn_cast<IntrinsicStmt>(S);
  return Called && Called->isTreeStep() && !S->operands().empty() ? asBuffer(S->operand(0))
                                                                  : nullptr;
}

} // namespace vyre
