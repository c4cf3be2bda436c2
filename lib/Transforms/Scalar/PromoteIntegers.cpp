// Type promotion, as in LLVM's TypePromotion. A GPU has only 32-bit registers, and its driver
// extends the operands of each narrow comparison anew. Operators that cannot leave the narrow range
// work on the extended values instead, so a sorting network on bytes takes half the instructions.
//   before: let low = min(x[i], x[i + 1]);            y[i] = max(low, x[i + 2]);
//   after:  let low = min(u32(x[i]), u32(x[i + 1]));  y[i] = u8(max(low, u32(x[i + 2])));

#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"
#include "vyre/Transforms/Passes.h"
#include "vyre/Transforms/Scalar/Canonicalize.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

bool isNarrowInteger(Type T) { return T.isInteger() && !T.isVector() && T.bits() < 32; }

Type promoted(Type T) { return Type::integer(32, T.isSigned()); }

bool picksAnOperand(const Expr *E) {
  const auto *Operation = dyn_cast<OpExpr>(E);
  return Operation && isNarrowInteger(E->type()) &&
         llvm::is_contained({Op::Min, Op::Max, Op::Clamp, Op::Select}, Operation->op());
}

bool comparesNarrow(const Expr *E) {
  const auto *Operation = dyn_cast<OpExpr>(E);
  return Operation && Operation->info().isComparison() && isNarrowInteger(Operation->operandType());
}

class IntegerPromoter : public Rewriter {
public:
  using Rewriter::Rewriter;

  const Expr *rewriteExpr(const Expr *E) override {
    if (const Variable *Word = Words.lookup(asVariable(E)))
      return B.at(E->loc()).cast(E->type(), B.ref(Word));
    if (picksAnOperand(E))
      return B.at(E->loc()).cast(E->type(), extend(E));
    if (comparesNarrow(E))
      return onWords(cast<OpExpr>(E));
    if (isa<CastExpr>(E) && isNarrowInteger(E->operand(0)->type()) && E->type().bits() >= 32)
      return simplify(B.withOperands(E, extend(E->operand(0))), B);
    return rewriteOperands(E);
  }

  void rewriteStmt(const Stmt *S) override {
    if (const auto *Let = dyn_cast<LetStmt>(S); Let && isNarrowInteger(Let->variable()->Ty)) {
      const Variable *Narrow = Let->variable();
      const Expr *Value = extend(Let->value());
      Words[Narrow] = B.at(S->loc()).variable(Narrow->Name, Value->type(), Narrow->Role);
      return B.define(Words[Narrow], Value);
    }
    const auto *Assign = dyn_cast<AssignStmt>(S);
    if (const Variable *Word = Assign ? Words.lookup(Assign->variable()) : nullptr)
      return B.assign(Word, extend(Assign->value()));
    rewriteChildren(S);
  }

private:
  /// The value of a narrow expression, in a word.
  const Expr *extend(const Expr *E) {
    if (const Variable *Word = Words.lookup(asVariable(E)))
      return B.ref(Word);
    if (picksAnOperand(E))
      return onWords(cast<OpExpr>(E));
    const Expr *Narrow = rewriteOperands(E);
    return simplify(B.at(E->loc()).cast(promoted(E->type()), Narrow), B);
  }

  const Expr *onWords(const OpExpr *E) {
    ExprList Operands;
    for (const Expr *Operand : E->operands())
      Operands.push_back(Operand->type().isBool() ? rewriteExpr(Operand) : extend(Operand));
    return B.at(E->loc()).op(E->op(), Operands);
  }

  llvm::DenseMap<const Variable *, const Variable *> Words;
};

} // namespace

const Kernel *promoteIntegers(const Kernel *K, PassContext &Context) {
  bool Gains = false;
  forEachExpr(K->Body, [&](const Expr *E) { Gains |= picksAnOperand(E) && !asOp(E, Op::Select); });
  return Gains ? IntegerPromoter(Context.B).rewrite(K) : K;
}

} // namespace vyre
