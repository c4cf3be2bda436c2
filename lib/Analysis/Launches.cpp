#include "vyre/Analysis/Launches.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace vyre {

static Error matchNamed(const LaunchStmt &Launch, const Routine &Callee, LaunchArguments &Named) {
  SmallVector<const Decl *> Candidates(Callee.Sizes);
  llvm::append_range(Candidates, suppliedParameters(Callee));
  llvm::erase_if(Candidates, llvm::IsaPred<Buffer>);
  const auto Names = llvm::map_to_vector(Candidates, [](const Decl *D) { return D->Name; });
  for (auto [Name, Argument] : llvm::zip(Launch.names(), Launch.named())) {
    const auto *Found = llvm::find(Names, Name);
    if (Found == Names.end())
      return badInput("'{}' has no scalar or size named '{}'; {}", Callee.Name, Name,
                      suggest(Name, Names, "pass buffers by position"));
    if (!Named.insert({Candidates[Found - Names.begin()], Argument}).second)
      return badInput("'{}' is given twice; keep one", Name);
  }
  return Error::success();
}

Expected<LaunchArguments> matchArguments(const LaunchStmt &Launch, const Routine &Callee) {
  LaunchArguments Named;
  VYRE_CHECK(matchNamed(Launch, Callee, Named));
  SmallVector<const Decl *> Open = suppliedParameters(Callee);
  llvm::erase_if(Open, [&](const Decl *Param) { return Named.contains(Param); });
  if (Launch.positional().size() > Open.size())
    return badInput("'{}' takes {} by position, but is given {}; remove the extra ones",
                    Callee.Name, countOf(Open.size(), "argument"), Launch.positional().size());

  LaunchArguments Given;
  for (auto [Param, Argument] : llvm::zip(Open, Launch.positional()))
    Given.insert({Param, Argument});
  for (const auto &Each : Named)
    Given.insert(Each);
  for (const Decl *Param : ArrayRef(Open).drop_front(Launch.positional().size())) {
    const auto *Scalar = dyn_cast<Variable>(Param);
    if (!Scalar || !Scalar->Init)
      return badInput("'{}' is given nothing for '{}'; pass its parameters in their order",
                      Callee.Name, Param->Name);
    Given.insert({Param, Scalar->Init});
  }
  return Given;
}

void appendLaunch(const Routine &Callee, const LaunchArguments &Given, Builder &B) {
  ExprList Operands;
  SmallVector<StringRef> Names;
  for (const Decl *Param : suppliedParameters(Callee))
    Operands.push_back(Given.lookup(Param));
  for (const Variable *Size : Callee.Sizes) {
    Operands.push_back(Given.lookup(Size));
    Names.push_back(Size->Name);
  }
  B.launch(Callee.Name, Operands, Names);
}

const Expr *inCallerTerms(const Expr *OnHost, const LaunchArguments &Given, Builder &B) {
  if (const Expr *Argument = Given.lookup(declOf(OnHost)))
    return isa<LengthExpr>(OnHost) ? B.length(asBuffer(Argument)) : Argument;
  return B.withOperands(OnHost, llvm::map_to_vector(OnHost->operands(), [&](const Expr *Operand) {
                          return inCallerTerms(Operand, Given, B);
                        }));
}

static const Expr *productOf(ArrayRef<const Expr *> Factors, Builder &B) {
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
      return isa<Buffer>(Param) && Follow(cast<Buffer>(Param));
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

static const Expr *seeThrough(const Expr *E) {
  for (const Variable *Named = asVariable(E);
       Named && Named->Role == VariableKind::Derived && !Named->Init->has(Effect::ReadsVariable);
       Named = asVariable(E))
    E = Named->Init;
  return E;
}

static bool agreeWithin(unsigned &Fuel, const Expr *Left, const Expr *Right) {
  Left = seeThrough(Left);
  Right = seeThrough(Right);
  // A `var` may have changed between the two.
  if (isSameTree(Left, Right))
    return !Left->has(Effect::ReadsVariable);
  const auto *Operation = dyn_cast<OpExpr>(Left);
  if (Fuel == 0 || !Operation || !asOp(Right, Operation->op()))
    return false;
  --Fuel;
  return std::ranges::equal(Left->operands(), Right->operands(),
                            [&](const Expr *L, const Expr *R) { return agreeWithin(Fuel, L, R); });
}

bool isSameOnHost(const Expr *Left, const Expr *Right) {
  unsigned Fuel = 200;
  return agreeWithin(Fuel, Left, Right);
}

bool mentions(const Stmt *Root, const Decl *Named) {
  bool Found = false;
  forEachStmt(Root, [&](const Stmt *S) {
    forEachMention(S, [&](const Decl *Mentioned) { Found |= Mentioned == Named; });
  });
  return Found;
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
        Found |= asBuffer(Argument) == Memory && cast<Buffer>(Param)->isWritable();
    }
  });
  return Found;
}

} // namespace vyre
