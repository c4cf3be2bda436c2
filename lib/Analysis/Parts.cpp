#include "vyre/Analysis/Parts.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

const Buffer *passedBuffer(const Decl *Param, const Expr *Argument) {
  const LoadExpr *Part = asPart(Param, Argument);
  return Part ? Part->access().Target : asBuffer(Argument);
}

bool passesPart(const Stmt *S, const Module &M) {
  const auto *Launch = dyn_cast<LaunchStmt>(S);
  if (!Launch || llvm::none_of(Launch->positional(), llvm::IsaPred<LoadExpr>))
    return false;
  return llvm::any_of(llvm::cantFail(matchArguments(*Launch, *M.find(Launch->callee()))),
                      [](const auto &Each) { return asPart(Each.first, Each.second); });
}

SmallVector<BufferPart> viewParts(LaunchArguments &Given, Builder &B) {
  SmallVector<BufferPart> Parts;
  for (auto &[Param, Argument] : Given) {
    const LoadExpr *Part = asPart(Param, Argument);
    if (!Part)
      continue;
    const Buffer *Whole = Part->access().Target;
    const size_t Depth = Part->indices().size();
    const ExprList Shape =
        Depth < Whole->rank() ? ExprList(Whole->Shape.drop_front(Depth)) : ExprList{B.u32(1)};
    const std::string Name = compose("{}[...]", Whole->Name);
    const Buffer *View = B.declare(Buffer(Name, Whole->Ty, Whole->Role, Shape, Whole->Loc));
    Parts.push_back({cast<Buffer>(Param), Whole, Part->indices(), View});
    Argument = B.at(Part->loc()).ref(View);
  }
  return Parts;
}

} // namespace vyre
