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

} // namespace vyre
