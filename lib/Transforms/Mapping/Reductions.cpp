#include "Reductions.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {

static unsigned countReads(const Expr *Root, const Variable *Named) {
  unsigned Count = 0;
  forEachExpr(Root, [&](const Expr *E) { Count += asVariable(E) == Named ? 1 : 0; });
  return Count;
}

/// The associative operator through which one operand of an operator reaches the result.
static std::optional<Op> combinerOf(Op Id, size_t Operand) {
  if ((Id == Op::Sub && Operand == 0) || (Id == Op::Fma && Operand == 2))
    return Op::Add;
  if (Id == Op::LogicalAnd || Id == Op::LogicalOr)
    return Id == Op::LogicalAnd ? Op::And : Op::Or;
  return llvm::is_contained({Op::Add, Op::Mul, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor}, Id)
             ? std::optional(Id)
             : std::nullopt;
}

/// Whether an expression is the variable, combined with other values by one operator.
static bool isUpdate(const Expr *E, const Variable *Total, std::optional<Op> &Combine) {
  const auto *Operation = dyn_cast<OpExpr>(E);
  if (!Operation)
    return asVariable(E) == Total;
  if (Operation->op() == Op::Select)
    return countReads(E->operand(0), Total) == 0 && isUpdate(E->operand(1), Total, Combine) &&
           isUpdate(E->operand(2), Total, Combine);
  unsigned Carriers = 0;
  for (auto [Index, Operand] : llvm::enumerate(E->operands())) {
    if (countReads(Operand, Total) == 0)
      continue;
    const std::optional<Op> Through = combinerOf(Operation->op(), Index);
    if (!Through || Combine.value_or(*Through) != Through)
      return false;
    Combine = Through;
    if (!isUpdate(Operand, Total, Combine))
      return false;
    ++Carriers;
  }
  return Carriers == 1;
}

static std::optional<Selection> matchSelection(const Stmt *S) {
  const auto *Branch = dyn_cast<IfStmt>(S);
  const auto *Test = Branch ? dyn_cast<OpExpr>(Branch->condition()) : nullptr;
  if (!Test || Test->op() < Op::Lt || Test->op() > Op::Ge || !Branch->elseBody().empty() ||
      !llvm::all_of(Branch->thenBody(), llvm::IsaPred<AssignStmt>))
    return std::nullopt;
  for (const size_t Side : {0, 1}) {
    const Variable *Best = asVariable(Test->operand(Side));
    const auto AssignsBest = [&](const Stmt *Inner) {
      return cast<AssignStmt>(Inner)->variable() == Best;
    };
    const auto *Taking = llvm::find_if(Branch->thenBody(), AssignsBest);
    if (llvm::count_if(Branch->thenBody(), AssignsBest) != 1 ||
        !isSameTree((*Taking)->operand(0), Test->operand(1 - Side)))
      continue;
    const bool IsLess = Test->op() == Op::Lt || Test->op() == Op::Le;
    return Selection{Branch, Best, IsLess == (Side == 0) ? Op::Max : Op::Min,
                     Test->op() == Op::Lt || Test->op() == Op::Gt};
  }
  return std::nullopt;
}

namespace {

/// How a loop treats a variable from outside that it assigns.
struct Carried {
  SmallVector<const AssignStmt *, 2> Assignments;
  unsigned Reads = 0;
};

} // namespace

static llvm::MapVector<const Variable *, Carried> findCarried(Block Body) {
  llvm::DenseSet<const Decl *> Inner;
  llvm::MapVector<const Variable *, Carried> Found;
  forEachStmt(Body, [&](const Stmt *S) {
    Inner.insert(declaredBy(S));
    if (const auto *Assign = dyn_cast<AssignStmt>(S); Assign && !Inner.contains(Assign->variable()))
      Found[Assign->variable()].Assignments.push_back(Assign);
  });
  forEachExpr(Body, [&](const Expr *E) {
    if (auto *const Entry = Found.find(asVariable(E)); Entry != Found.end())
      ++Entry->second.Reads;
  });
  return Found;
}

LoopReductions::LoopReductions(const ForStmt *Loop, bool FastMath) {
  auto Remaining = findCarried(Loop->body());
  // The winning pass is run again, from the `let`s of the body alone.
  const bool CanRunAgain =
      !Loop->has(Effect::WritesMemory) && llvm::none_of(Loop->body(), [](const Stmt *S) {
        return isa<DeclareStmt>(S) ||
               (isa<LetStmt>(S) && cast<LetStmt>(S)->variable()->Role == VariableKind::Var);
      });
  for (const Stmt *S : Loop->body()) {
    const std::optional<Selection> Found = CanRunAgain ? matchSelection(S) : std::nullopt;
    const auto IsOnlyHere = [&](const Stmt *Inner) {
      const Variable *Named = cast<AssignStmt>(Inner)->variable();
      const Carried Uses = Remaining.lookup(Named);
      return Uses.Assignments.size() == 1 && Uses.Reads == (Named == Found->Best ? 1U : 0U);
    };
    if (!Found || !llvm::all_of(Found->Site->thenBody(), IsOnlyHere))
      continue;
    Selections.push_back(*Found);
    for (const Stmt *Inner : Found->Site->thenBody())
      Remaining.erase(cast<AssignStmt>(Inner)->variable());
  }

  for (const auto &[Total, Uses] : Remaining) {
    std::optional<Op> Combine;
    unsigned Reads = 0;
    bool IsReduction = !Total->Ty.isVector();
    for (const AssignStmt *Assign : Uses.Assignments) {
      IsReduction &= isUpdate(Assign->value(), Total, Combine);
      Reads += countReads(Assign->value(), Total);
    }
    if (!IsReduction || !Combine || Reads != Uses.Reads)
      Against = compose("each pass needs the '{}' of the pass before", Total->Name);
    else if (Total->Ty.isFloat() && !FastMath && Combine != Op::Min && Combine != Op::Max)
      Against =
          compose("that would change how '{}' is rounded; allow it with '@fast_math'", Total->Name);
    else
      Accumulators.push_back({Total, *Combine});
  }
}

} // namespace vyre
