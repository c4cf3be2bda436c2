// Classifies the variables that a loop carries: as accumulators, as the results of an argmin or
// argmax, or as recurrences that need each iteration to wait for the one before.

#include "Analysis/Dependences.h"

#include "vyre/Analysis/Writes.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

unsigned countReads(const Expr *Root, function_ref<bool(const Variable *)> Counts) {
  unsigned Count = 0;
  forEachExpr(Root,
              [&](const Expr *E) { Count += asVariable(E) && Counts(asVariable(E)) ? 1 : 0; });
  return Count;
}

unsigned countReads(const Expr *Root, const Variable *Named) {
  return countReads(Root, [&](const Variable *Read) { return Read == Named; });
}

/// The associative operator through which one operand of an operator reaches the result.
std::optional<Op> combinerOf(Op Id, size_t Operand) {
  if ((Id == Op::Sub && Operand == 0) || (Id == Op::Fma && Operand == 2))
    return Op::Add;
  if (Id == Op::LogicalAnd || Id == Op::LogicalOr)
    return Id == Op::LogicalAnd ? Op::And : Op::Or;
  return llvm::is_contained({Op::Add, Op::Mul, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor}, Id)
             ? std::optional(Id)
             : std::nullopt;
}

/// Whether an expression is the variable, combined with other values by one operator.
bool isUpdate(const Expr *E, const Variable *Total, std::optional<Op> &Combine) {
  const auto CombinesBy = [&](std::optional<Op> Through) {
    return Through && std::exchange(Combine, Through).value_or(*Through) == Through;
  };
  // Setting a flag is `flag | true`.
  if (const std::optional<Value> Constant = asLiteral(E); Constant && E->type().isBool())
    return CombinesBy(Constant->asBool() ? Op::Or : Op::And);
  const auto *Operation = dyn_cast<OpExpr>(E);
  if (!Operation)
    return asVariable(E) == Total;
  if (Operation->op() == Op::Select)
    return countReads(E->operand(0), Total) == 0 && isUpdate(E->operand(1), Total, Combine) &&
           isUpdate(E->operand(2), Total, Combine);
  // The total decides whether the right side of `&&` runs.
  if (E->has(Effect::Observable))
    return false;
  unsigned Carriers = 0;
  for (auto [Index, Operand] : llvm::enumerate(E->operands())) {
    if (countReads(Operand, Total) == 0)
      continue;
    if (!CombinesBy(combinerOf(Operation->op(), Index)) || !isUpdate(Operand, Total, Combine))
      return false;
    ++Carriers;
  }
  return Carriers == 1;
}

class RecurrenceFinder {
public:
  RecurrenceFinder(Block Body, bool MayReorder, Dependences &Found)
      : Body(Body), MayReorder(MayReorder), Found(Found) {
    DeclSet Inner;
    forEachStmt(Body, [&](const Stmt *S) {
      Inner.insert(declaredBy(S));
      if (const auto *Assign = dyn_cast<AssignStmt>(S);
          Assign && !Inner.contains(Assign->variable()))
        Remaining[Assign->variable()].Assignments.push_back(Assign);
    });
    forEachExpr(Body, [&](const Expr *E) {
      if (auto *const Entry = Remaining.find(asVariable(E)); Entry != Remaining.end())
        ++Entry->second.Reads;
    });
    llvm::append_range(Found.Carried, llvm::make_first_range(Remaining));
  }

  void run() {
    forEachStmt(Body, [&](const Stmt *S) {
      if (const auto *Branch = dyn_cast<IfStmt>(S))
        matchSelection(Branch, Branch->condition());
    });
    bool ReadsTotals = false;
    for (const auto &[Total, Uses] : Remaining)
      ReadsTotals |= classify(Total, Uses);
    if (Found.Kind == LoopKind::Serial && !Found.Ordered)
      return;
    if (const Variable *Fed = ReadsTotals ? findFeedback() : nullptr)
      Found.serialize(compose("each iteration needs the '{}' of the one before", Fed->Name));
    else if (Found.Kind != LoopKind::Serial && !Found.Carried.empty())
      Found.Kind = ReadsTotals ? LoopKind::Scan : LoopKind::Reduction;
  }

private:
  struct Carried {
    SmallVector<const AssignStmt *, 2> Assignments;
    unsigned Reads = 0;
  };

  /// `Part` is a conjunct of the condition, and may be the comparison with the key.
  void matchSelection(const IfStmt *Branch, const Expr *Part) {
    const auto *Test = dyn_cast<OpExpr>(Part);
    if (!Test || !Branch->elseBody().empty() || Branch->condition()->has(Effect::Observable) ||
        !llvm::all_of(Branch->thenBody(), llvm::IsaPred<AssignStmt>))
      return;
    if (Test->op() == Op::And || Test->op() == Op::LogicalAnd)
      for (const Expr *Conjunct : Test->operands())
        matchSelection(Branch, Conjunct);
    if (Test->op() < Op::Lt || Test->op() > Op::Ge)
      return;
    for (const size_t Side : {0, 1}) {
      const Variable *Key = asVariable(Test->operand(Side));
      const bool IsLess = Test->op() == Op::Lt || Test->op() == Op::Le;
      ArgMinMax Match{{Key},
                      IsLess == (Side == 0) ? Op::Max : Op::Min,
                      Test->op() == Op::Lt || Test->op() == Op::Gt};
      bool TakesKey = false;
      const auto IsOnlyHere = [&](const Stmt *S) {
        const Variable *Named = cast<AssignStmt>(S)->variable();
        const Carried Uses = Remaining.lookup(Named);
        if (Named == Key)
          TakesKey = isSameTree(S->operand(0), Test->operand(1 - Side));
        else
          Match.Results.push_back(Named);
        return Uses.Assignments.size() == 1 && Uses.Reads == (Named == Key ? 1U : 0U) &&
               !Named->Ty.isVector() && !S->has(Effect::WritesMemory);
      };
      if (llvm::all_of(Branch->thenBody(), IsOnlyHere) && TakesKey)
        return accept(Match);
    }
  }

  void accept(const ArgMinMax &Match) {
    for (const Variable *Named : Match.Results)
      Remaining.erase(Named);
    // Which of two equal integers wins does not show. Of two zeros it does.
    if (Match.Results.size() == 1 && Match.Results[0]->Ty.isInteger())
      Found.Accumulators.push_back({Match.Results[0], *Match.Combine});
    else
      Found.Selections.push_back(Match);
  }

  /// Returns whether the variable is an accumulator whose running value is read.
  bool classify(const Variable *Total, const Carried &Uses) {
    std::optional<Op> Combine;
    unsigned Reads = 0;
    bool IsReduction = true;
    for (const AssignStmt *Assign : Uses.Assignments) {
      IsReduction &= isUpdate(Assign->value(), Total, Combine);
      Reads += countReads(Assign->value(), Total);
    }
    if (!IsReduction || !Combine) {
      if (Uses.Reads == 0 && !Total->Ty.isVector())
        Found.Selections.push_back({{Total}, std::nullopt});
      else
        Found.serialize(compose("each iteration needs the '{}' of the one before", Total->Name));
      return false;
    }
    Found.Accumulators.push_back({Total, *Combine});
    if (Total->Ty.isFloat() && !MayReorder && Combine != Op::Min && Combine != Op::Max &&
        Found.Kind != LoopKind::Serial) {
      Found.serialize(compose("that would change how '{}' is rounded", Total->Name));
      Found.Ordered = Total;
    }
    return Reads != Uses.Reads;
  }

  /// A carried variable whose update depends on a running total, or null.
  const Variable *findFeedback() {
    if (!Found.Selections.empty())
      return Found.Accumulators.front().Total;
    Running.insert(Found.Carried.begin(), Found.Carried.end());
    for (size_t Before = 0; Before != Running.size();) {
      Before = Running.size();
      spread(Body, /*IsControlled=*/false);
    }
    return Fed;
  }

  /// Adds to `Running` what depends on it, by data or by control.
  void spread(Block Within, bool IsControlled) {
    for (const Stmt *S : Within) {
      const auto *Defined = dyn_cast_if_present<Variable>(definedBy(S));
      const bool IsUpdate = llvm::is_contained(Found.Carried, Defined);
      const bool Depends =
          IsControlled || llvm::any_of(S->operands(), [&](const Expr *E) {
            return countReads(E, [&](const Variable *Read) {
                     return Running.contains(Read) && !(IsUpdate && Read == Defined);
                   }) > 0;
          });
      // A running total could also come back through 'local' memory, or a jump.
      const bool Escapes =
          S->has(Effect::Jumps) || (isa<StoreStmt>(S) && !accessOf(S)->Place.Target->isBound());
      if (Depends && (IsUpdate || Escapes))
        Fed = IsUpdate ? Defined : Found.Carried.front();
      if (Depends && Defined)
        Running.insert(Defined);
      for (const Block Inner : S->blocks())
        spread(Inner, Depends);
    }
  }

  Block Body;
  bool MayReorder;
  Dependences &Found;
  llvm::MapVector<const Variable *, Carried> Remaining;
  DeclSet Running;
  const Variable *Fed = nullptr;
};

} // namespace

void findRecurrences(Block Body, bool MayReorder, Dependences &Found) {
  RecurrenceFinder(Body, MayReorder, Found).run();
}

} // namespace vyre
