// Finds the sizes of a launch from the shapes of its buffers, and the lengths left to check.

#include "vyre/Analysis/Launches.h"
#include "vyre/Analysis/Lists.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

const Expr *productOf(ArrayRef<const Expr *> Factors, Builder &B) {
  const Expr *Product = Factors.empty() ? B.u32(1) : Factors.front();
  for (size_t Index = 1; Index < Factors.size(); ++Index)
    Product = B.op(Op::Mul, Product, Factors[Index]);
  return Product;
}

static ExprList extentsOf(const Buffer *Memory, Builder &B) {
  return Memory->Shape.empty() ? ExprList{B.length(Memory)} : ExprList(Memory->Shape);
}

namespace {

/// Undoes `+`, `-` and `*` around one unknown size. Where no size fits, the result is still a
/// number, and the check of the lengths then fails.
class SizeSolver {
public:
  SizeSolver(LaunchArguments &Given, Builder &B) : Given(Given), B(B) {}

  /// Takes each extent from the argument's, if those that are known already visibly agree.
  bool followAxes(const Buffer *Param, bool MustAgree) {
    const ExprList Found = extentsOf(asBuffer(Given.lookup(Param)), B);
    if (Found.size() != Param->Shape.size())
      return false;
    for (auto [Extent, Actual] : llvm::zip(Param->Shape, Found))
      if (MustAgree && unknownsIn(Extent) == 0 &&
          !isSameOnHost(inCallerTerms(Extent, Given, B), Actual))
        return false;
    bool Learnt = false;
    for (auto [Extent, Actual] : llvm::zip(Param->Shape, Found))
      Learnt |= solve(Extent, Actual);
    return Learnt;
  }

  bool followLength(const Buffer *Param) {
    const auto *Open =
        llvm::find_if(Param->Shape, [&](const Expr *E) { return unknownsIn(E) > 0; });
    if (Open == Param->Shape.end() || unknownsIn(productOf(Param->Shape, B)) != 1)
      return false;
    const size_t Axis = Open - Param->Shape.begin();
    ExprList Others(Param->Shape);
    Others.erase(Others.begin() + Axis);
    const ExprList Found = extentsOf(asBuffer(Given.lookup(Param)), B);
    if (Others.empty())
      return solve(*Open, productOf(Found, B));
    const Expr *Rest = inCallerTerms(productOf(Others, B), Given, B);
    const Expr *Extent = quotient(productOf(Found, B), Rest);
    // The length of an empty buffer says nothing, but its extent may.
    if (Found.size() == Param->Shape.size())
      Extent = B.op(Op::Select, {B.op(Op::Eq, Rest, B.u32(0)), Found[Axis], Extent});
    return solve(*Open, Extent);
  }

private:
  unsigned unknownsIn(const Expr *Root) const {
    unsigned Count = 0;
    forEachExpr(Root,
                [&](const Expr *E) { Count += declOf(E) && !Given.contains(declOf(E)) ? 1 : 0; });
    return Count;
  }

  const Expr *quotient(const Expr *Total, const Expr *Factor) {
    return B.op(Op::Div, Total,
                asInteger(Factor).value_or(0) > 0 ? Factor : B.op(Op::Max, Factor, B.u32(1)));
  }

  const Expr *difference(const Expr *Total, const Expr *Part) {
    return B.op(Op::Sub, B.op(Op::Max, Total, Part), Part);
  }

  bool solve(const Expr *Extent, const Expr *Value) {
    if (unknownsIn(Extent) != 1 || Value->summary().Size > MaxSolutionSize)
      return false;
    if (const Variable *Size = asVariable(Extent))
      return Given.insert({Size, Value}).second;
    const auto *Operation = dyn_cast<OpExpr>(Extent);
    if (!Operation || Extent->operands().size() != 2)
      return false;
    const bool IsLeft = unknownsIn(Extent->operand(0)) == 1;
    const Expr *Open = Extent->operand(IsLeft ? 0 : 1);
    const Expr *Known = inCallerTerms(Extent->operand(IsLeft ? 1 : 0), Given, B);
    if (Operation->op() == Op::Add)
      return solve(Open, difference(Value, Known));
    if (Operation->op() == Op::Sub)
      return solve(Open, IsLeft ? B.op(Op::Add, Value, Known) : difference(Known, Value));
    return Operation->op() == Op::Mul && solve(Open, quotient(Value, Known));
  }

  /// Each solution may hold earlier ones twice, so without a bound they could grow exponentially.
  static constexpr uint32_t MaxSolutionSize = 500;

  LaunchArguments &Given;
  Builder &B;
};

} // namespace

Error solveSizes(const Routine &Callee, LaunchArguments &Given, Builder &B) {
  SizeSolver Solver(Given, B);
  const auto IsOpen = [&](const Variable *Size) { return !Given.contains(Size); };
  const auto AnyBuffer = [&](auto Follow) {
    return llvm::any_of(Callee.Params, [&](const Decl *Param) {
      return isa<Buffer>(Param) && !takesAnyCapacity(Callee, cast<Buffer>(Param)) &&
             Follow(cast<Buffer>(Param));
    });
  };
  while (llvm::any_of(Callee.Sizes, IsOpen))
    if (!AnyBuffer([&](const Buffer *Param) { return Solver.followAxes(Param, true); }) &&
        !AnyBuffer([&](const Buffer *Param) { return Solver.followLength(Param); }) &&
        !AnyBuffer([&](const Buffer *Param) { return Solver.followAxes(Param, false); })) {
      const StringRef Name = (*llvm::find_if(Callee.Sizes, IsOpen))->Name;
      return badInput(
          "the buffers do not determine the size '{}' of '{}'; pass it, as in '{} = 64'", Name,
          Callee.Name, Name);
    }
  return Error::success();
}

const Expr *lengthToCheck(const Buffer *Param, const LaunchArguments &Given, Builder &B) {
  if (Param->Shape.empty())
    return nullptr;
  const Buffer *Argument = asBuffer(Given.lookup(Param));
  const Expr *Needed = inCallerTerms(productOf(Param->Shape, B), Given, B);
  const bool Agrees =
      isSameOnHost(Needed, productOf(extentsOf(Argument, B), B)) ||
      isSameOnHost(Needed, B.length(Argument)) ||
      (Param->constantLength() && Param->constantLength() == Argument->constantLength());
  return Agrees ? nullptr : Needed;
}

} // namespace vyre
