// Gives flat `u32` indices to each buffer whose accesses are all proved. Strides then show as
// polynomials, and axes that count through a buffer together can merge.
//   before: a[@unchecked u64(y), @unchecked x]       after: a[@unchecked y * w + x]

#include "Normalize/OpenNest.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

class AccessFlattener : public Rewriter {
public:
  AccessFlattener(OpenNest &Nest, Builder &B) : Rewriter(B), Editor(Nest.Editor) {
    forEachAccess(Nest.Body, [&](const MemoryAccess &Use) {
      if (Use.Indices.size() > 1 && !Use.Place.isWhollyUnchecked(Use.Indices.size()))
        Unproved.insert(Use.Place.Target);
    });
  }

  const Expr *rewriteExpr(const Expr *E) override {
    E = rewriteOperands(E);
    if (!isa<LoadExpr>(E) || !isFlattened(*accessOf(E)))
      return E;
    const Expr *Position = positionOf(*accessOf(E));
    return B.load(Access::unchecked(cast<Buffer>(declOf(E))), Position);
  }

  void rewriteStmt(const Stmt *S) override {
    const auto *Store = dyn_cast<StoreStmt>(S);
    if (Store && isFlattened(*accessOf(S))) {
      const ExprList Operands = rewriteInOrder(S->operands());
      const Expr *Position = positionOf(
          {MemoryAccess::Kind::Store, S, Store->access(), ArrayRef(Operands).drop_back()});
      return B.store(Access::unchecked(Store->access().Target), Position, Operands.back());
    }
    rewriteChildren(S);
    if (const auto *Let = dyn_cast<LetStmt>(S); Let && Let->variable()->Role == VariableKind::Let &&
                                                isWide(Let->value()) && isRing(Let->value()))
      Narrowed[Let->variable()] = B.once(Let->variable()->Name, narrow(Let->value()));
  }

private:
  bool isFlattened(const MemoryAccess &Use) const {
    return Use.Place.Target->isBound() && Use.Place.isWhollyUnchecked(Use.Indices.size()) &&
           !Unproved.contains(Use.Place.Target);
  }

  static bool isWide(const Expr *E) {
    return E->type().isInteger() && !E->type().isVector() && E->type().bits() == 64;
  }

  static bool isRing(const Expr *E) {
    return !E->has(Effect::ReadsMemory | Effect::Observable) &&
           (asOp(E, Op::Add) || asOp(E, Op::Sub) || asOp(E, Op::Mul) ||
            (isa<CastExpr>(E) && E->operand(0)->type().isInteger()));
  }

  /// The low word of an integer. Sums and products need only the low words of their operands.
  const Expr *narrow(const Expr *E) {
    if (const Expr *Known = Narrowed.lookup(asVariable(E)))
      return Known;
    if (!isWide(E) || !isRing(E))
      return Formula(B, E).as(Type::U32);
    if (isa<CastExpr>(E))
      return narrow(E->operand(0));
    return B.op(cast<OpExpr>(E)->op(), {narrow(E->operand(0)), narrow(E->operand(1))});
  }

  const Expr *positionOf(const MemoryAccess &Use) {
    Formula Position(B.at(Use.Site->loc()), narrow(Use.Indices[0]));
    for (size_t Axis = 1; Axis < Use.Indices.size(); ++Axis)
      Position = Position * Editor.extentOf(Use.Place.Target, Axis) + narrow(Use.Indices[Axis]);
    return Position;
  }

  KernelEditor &Editor;
  llvm::DenseSet<const Buffer *> Unproved;
  llvm::DenseMap<const Variable *, const Expr *> Narrowed;
};

} // namespace

void flattenAccesses(OpenNest &Nest, Builder &B) {
  Nest.Body = AccessFlattener(Nest, B).rewrite(Nest.Body);
}

} // namespace vyre
