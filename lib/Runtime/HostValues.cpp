#include "vyre/Runtime/HostValues.h"

#include "vyre/IR/Evaluate.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/SetVector.h"

namespace vyre {

SmallVector<const Decl *> mentionedIn(ArrayRef<const Expr *> Expressions) {
  llvm::SmallSetVector<const Decl *, 4> Mentioned;
  for (const Expr *Root : Expressions)
    forEachExpr(Root, [&](const Expr *E) {
      if (const auto *Ref = dyn_cast<RefExpr>(E))
        Mentioned.insert(Ref->decl());
      else if (const auto *Length = dyn_cast<LengthExpr>(E))
        Mentioned.insert(Length->buffer());
    });
  return {Mentioned.begin(), Mentioned.end()};
}

SmallVector<const Decl *> HostValues::unknownsOf(ArrayRef<const Expr *> Expressions) const {
  SmallVector<const Decl *> Unknowns = mentionedIn(Expressions);
  llvm::erase_if(Unknowns, [&](const Decl *Named) { return knows(Named); });
  return Unknowns;
}

Expected<Value> HostValues::evaluate(const Expr *E) const {
  return evaluateOnHost(E, [&](const Decl *Named) { return get(Named); }, Place);
}

Expected<uint32_t> HostValues::evaluateCount(const Expr *E) const {
  VYRE_TRY(const Value Count, evaluate(E));
  if (!Type(Type::U32).holds(Count.asInteger()))
    return badInput("is {}, which does not fit u32", Count);
  return static_cast<uint32_t>(Count.asInteger());
}

} // namespace vyre
