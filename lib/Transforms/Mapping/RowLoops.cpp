#include "RowLoops.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {

RowLoops::RowLoops(const Kernel &K, OpenKernel &Open, Builder &B)
    : Open(Open),
      IsAlone(llvm::all_of(K.Grid, [](const Expr *Extent) { return asInteger(Extent) == 1; })) {
  for (const Stmt *S : Open.Body) {
    const auto *Loop = dyn_cast<ForStmt>(S);
    const Buffer *Row = Loop ? findRow(Loop) : nullptr;
    if (!Row)
      continue;
    Streamed = Streamed ? Streamed : Row;
    Against = Shared.insert({S, LoopReductions(Loop, K.FastMath)}).first->second.Against;
    if (summarize(Loop->body()).has(Effect::Jumps) || S->has(Effect::Atomic | Effect::Fails))
      Against = "it holds a jump, an atomic or a trap";
    if (Against || !Subject)
      Subject = S;
    if (Against)
      return;
  }
  // Each variant holds several copies of the body.
  constexpr uint32_t MostNodes = 4000;
  if (summarize(Open.Body).Size > MostNodes) {
    Against = "the kernel is large";
  } else if (!Shared.empty()) {
    compareBounds(B);
    checkOtherStatements();
    checkWrittenBuffers();
  }
}

/// A buffer that is contiguous along the loop and not along the grid, unless another is the
/// reverse.
const Buffer *RowLoops::findRow(const ForStmt *Loop) {
  if (asInteger(Loop->step()) != 1 || Loop->counter()->Ty.bits() != 32)
    return nullptr;
  Forms &Known = Open.Known;
  const Polynomial Begin = Known.of(Loop->begin());
  const bool StartsAnywhere = !Known.isFixed(
      Begin, [&](const Variable *Input) { return !llvm::is_contained(Open.Ids, Input); });
  const Buffer *Row = nullptr;
  if (!Streamed)
    Start = Polynomial::invalid();
  bool HasColumn = false;
  forEachAccess(Loop->body(), [&](const MemoryAccess &Use) {
    const Polynomial Position = Known.positionOf(Use);
    const Polynomial Step = Known.strideOf(Position, Loop->counter());
    if (!Use.Place.Target->isBound() || !Step.isValid() || Step == 0)
      return;
    const Polynomial Across = Known.strideOf(Position + Step * Begin, Open.Ids[0]);
    HasColumn |= Across == 1;
    const bool IsRow = Step == 1 && (Across != 0 || StartsAnywhere || IsAlone);
    SharesVectors |= Step == 1 && !IsRow;
    if (!IsRow || Row)
      return;
    Row = Use.Place.Target;
    if (!Streamed && (Use.Indices.size() == 1 || Known.lengthOf(Row).isValid()))
      Start = Position - Known.of(Loop->counter());
  });
  return HasColumn ? nullptr : Row;
}

bool RowLoops::isSteady(const Polynomial &Form) const {
  return Open.Known.isFixed(Form, [&](const Variable *Input) {
    const auto Defines = [&](const Stmt *S) {
      return declaredBy(S) == Input && Input->Role == VariableKind::Let;
    };
    return !llvm::is_contained(Open.Ids, Input) && llvm::none_of(Open.Body, Defines);
  });
}

void RowLoops::compareBounds(Builder &B) {
  Forms &Known = Open.Known;
  const Stmt *First = Shared.front().first;
  const Polynomial Begin = Known.of(First->operand(0));
  const Polynomial End = Known.of(First->operand(1));
  for (const auto &[Loop, Reductions] : llvm::drop_begin(Shared))
    HaveSameBounds &= Loop->operand(0)->type() == First->operand(0)->type() && isSteady(Begin) &&
                      isSteady(End) && Known.of(Loop->operand(0)) == Begin &&
                      Known.of(Loop->operand(1)) == End;
  if (!HaveSameBounds || !isSteady(Start))
    Start = Polynomial::invalid();
  if (!HaveSameBounds || Begin != 0)
    return;
  if (End.asConstant())
    Length = B.constant(Type::U32, *End.asConstant());
  else if (const Expr *OnHost = Known.hostValueOf(End.highestAtom(), B);
           OnHost && OnHost->type() == Type::U32 && End == Polynomial::of(End.highestAtom()))
    Length = OnHost;
}

void RowLoops::checkOtherStatements() {
  for (const Stmt *S : Open.Body) {
    if (S == Shared.back().first)
      break;
    if (isa<DeclareStmt>(S))
      Against = "the kernel has 'local' memory";
    if (!Shared.contains(S) && isForOneMember(S) &&
        (isa<LetStmt>(S) || S->has(Effect::AssignsVariable)))
      Against = "a statement before it both writes memory and sets a variable";
  }
}

/// A written buffer is either left to one member, or each of its elements to the member whose pass
/// names it.
void RowLoops::checkWrittenBuffers() {
  struct Walk {
    std::vector<Polynomial> Start;
    Polynomial Begin, End;
    bool operator==(const Walk &) const = default;
  };
  llvm::DenseSet<const Buffer *> Written;
  forEachAccess(Open.Body, [&](const MemoryAccess &Use) {
    if (Use.How != MemoryAccess::Kind::Load && Use.Place.Target->isBound())
      Written.insert(Use.Place.Target);
  });

  Forms &Known = Open.Known;
  // Nothing stands for one member.
  llvm::DenseMap<const Buffer *, std::optional<Walk>> Walks;
  bool IsPastLoops = false;
  for (const Stmt *S : Open.Body) {
    const auto *Loop = Shared.contains(S) ? cast<ForStmt>(S) : nullptr;
    forEachAccess(S, [&](const MemoryAccess &Use) {
      if (!Written.contains(Use.Place.Target))
        return;
      std::optional<Walk> Taken;
      bool IsSound = Loop || IsPastLoops || isForOneMember(S);
      if (Loop) {
        Taken = {{}, Known.of(Loop->begin()), Known.of(Loop->end())};
        unsigned Stepping = 0;
        for (const Expr *Index : Use.Indices) {
          const auto [Step, Rest] = Known.of(Index).divide(Known.of(Loop->counter()));
          IsSound &= (Step == 0 || Step == 1) && isSteady(Rest) && Index->type().bits() == 32;
          Stepping += Step == 1 ? 1 : 0;
          Taken->Start.insert(Taken->Start.end(), {Step, Rest});
        }
        IsSound &= Stepping > 0 && isSteady(Taken->Begin) && isSteady(Taken->End);
        // Every member runs the winning pass of a selection again.
        IsSound &= Shared.find(S)->second.Selections.empty();
      }
      if (!IsSound || Walks.try_emplace(Use.Place.Target, Taken).first->second != Taken)
        Against = compose("its passes may meet in '{}'", Use.Place.Target->Name);
    });
    IsPastLoops |= S == Shared.back().first;
  }
}

} // namespace vyre
