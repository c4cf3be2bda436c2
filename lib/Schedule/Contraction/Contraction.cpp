#include "Contraction.h"

#include "vyre/IR/Rewriter.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {

/// Replaces the largest expressions that load along the loop and along one axis alone.
class Contraction::OperandFinder : public Rewriter {
public:
  explicit OperandFinder(Contraction &Found) : Rewriter(Found.B), Found(Found) {}

  void rewriteStmt(const Stmt *S) override {
    // A row or a column shares a guard, such as that of a convolution's padding, like a load.
    if (const unsigned Along = isa<IfStmt>(S) ? Found.sourcesOf(S->operand(0)) ^ Counter : 0;
        Along == AxisX || Along == AxisY) {
      const Variable *Named = B.variable("guard", Type::U32, VariableKind::Counter);
      Found.Operands.push_back({B.cast(Type::U32, S->operand(0)), Along == AxisY ? 1U : 0U,
                                /*RunsAlongLoop=*/true, Named, /*IsGuard=*/true});
      const Block Then = rewrite(S->blocks()[0]);
      return B.ifElse(Formula(B, Named).differs(0), Then, rewrite(S->blocks()[1]));
    }
    // A `let` that is an operand is looked at where it is used.
    if (!isa<LetStmt>(S) || !Found.Definitions.contains(cast<LetStmt>(S)->variable()) ||
        !axisOf(S->operand(0)))
      rewriteChildren(S);
  }

  const Expr *rewriteExpr(const Expr *E) override {
    const std::optional<unsigned> Axis = axisOf(E);
    if (!Axis) {
      LoadsForEachCell |=
          isa<LoadExpr>(E) && (Found.sourcesOf(E) & (AxisX | AxisY | Anything)) != 0;
      return rewriteOperands(E);
    }
    const auto *Same = llvm::find_if(Found.Operands, [&](const ContractionOperand &Other) {
      return isSameTree(Other.Value, E);
    });
    if (Same != Found.Operands.end())
      return B.ref(Same->Named);
    const Variable *Named =
        B.variable(*Axis == 0 ? "of_column" : "of_row", E->type(), VariableKind::Counter);
    Found.Operands.push_back({E, *Axis, Found.runsAlongLoop(E, *Axis), Named});
    return B.ref(Named);
  }

  bool LoadsForEachCell = false;

private:
  std::optional<unsigned> axisOf(const Expr *E) const {
    const unsigned Along = Found.sourcesOf(E) ^ (Counter | Memory);
    return Along == AxisX || Along == AxisY ? std::optional(Along == AxisY ? 1U : 0U)
                                            : std::nullopt;
  }

  Contraction &Found;
};

Contraction::Contraction(const Kernel &K, Builder &B) : Open(K, B), B(B) {
  Sources = {{Open.Ids[0], AxisX}, {Open.Ids[1], AxisY}};
  for (const Variable *Id : ArrayRef(Open.Ids).drop_front(2))
    Sources[Id] = 0;
  const auto *First = llvm::find_if(Open.Body, llvm::IsaPred<ForStmt>);
  if (First != Open.Body.end() && !analyse(First - Open.Body.begin()))
    Loop = nullptr;
}

unsigned Contraction::sourcesOf(const Expr *Root) const {
  unsigned All = 0;
  forEachExpr(Root, [&](const Expr *E) {
    if (const Variable *Read = asVariable(E); Read && !Read->isHostValue())
      All |= Sources.contains(Read) ? Sources.at(Read) : unsigned{Anything};
    if (const std::optional<MemoryAccess> Use = accessOf(E))
      All |= Use->Place.Target->isWritable() ? Anything : Memory;
  });
  return All;
}

void Contraction::learn(Block Body) {
  for (const Stmt *S : Body)
    if (const auto *Let = dyn_cast<LetStmt>(S); Let && Let->variable()->Role == VariableKind::Let) {
      const unsigned All = sourcesOf(Let->value());
      Sources[Let->variable()] = All;
      Definitions[Let->variable()] = Let->value();
    }
}

bool Contraction::runsAlongLoop(const Expr *Value, unsigned Axis) {
  bool RunsAlongAxis = false;
  llvm::SmallDenseSet<const Expr *> Seen;
  for (ExprList Pending = {Value}; !Pending.empty();)
    forEachExpr(Pending.pop_back_val(), [&](const Expr *E) {
      if (const Expr *Definition = Definitions.lookup(asVariable(E));
          Definition && Seen.insert(Definition).second)
        Pending.push_back(Definition);
      if (const std::optional<MemoryAccess> Use = accessOf(E))
        RunsAlongAxis |= Open.strideOf(*Use, Axis) == 1 && (sourcesOf(E) & Counter) != 0;
    });
  return !RunsAlongAxis;
}

bool Contraction::analyse(size_t Position) {
  Loop = cast<ForStmt>(Open.Body[Position]);
  Before = Open.Body.take_front(Position);
  After = Open.Body.drop_front(Position + 1);
  learn(Before);
  Sources[Loop->counter()] = Counter;
  learn(Loop->body());
  OperandFinder Finder(*this);
  Step = Finder.rewrite(Loop->body());
  const auto OnAxis = [&](unsigned Axis) {
    return llvm::count_if(Operands, [&](const ContractionOperand &Each) {
      return Each.Axis == Axis && !Each.IsGuard;
    });
  };
  if (OnAxis(0) == 0 || OnAxis(1) == 0)
    return false;

  for (const Stmt *S : Before)
    if (const auto *Let = dyn_cast<LetStmt>(S); Let && Let->variable()->Role == VariableKind::Var)
      Carried.push_back(Let->variable());
  Begin = Open.Known.of(Loop->begin());
  Length = Open.Known.of(Loop->end()) - Begin;
  const auto IsSameAllOver = [&](const Polynomial &Form) {
    return Open.Known.isFixed(
        Form, [&](const Variable *Input) { return Open.Ids.size() < 3 || Input != Open.Ids[2]; });
  };
  constexpr Effect Impure = Effect::WritesMemory | Effect::Fails | Effect::Jumps | Effect::Loops;
  if (asInteger(Loop->step()) != 1 || Loop->counter()->Ty.bits() != 32 || !IsSameAllOver(Begin) ||
      !IsSameAllOver(Length))
    Against = "its bounds differ between invocations, or its step is not 1";
  else if (Length.asConstant().value_or(1) <= 0)
    Against = "it runs no pass";
  else if (summarize(Loop->body()).has(Impure) || summarize(Before).has(Impure) ||
           !declaredBuffers(Open.Body, BufferKind::Local).empty())
    Against = "it, or the code before it, does more than compute";
  else if (Finder.LoadsForEachCell)
    Against = "it also loads what no row or column shares";
  else if (Operands.size() > 4 || Carried.size() > 3 || summarize(Step).Size > 100 ||
           summarize(Open.Body).Size > 1000)
    Against = "it is large";
  else if (llvm::any_of(Operands, [](const ContractionOperand &Each) {
             return Each.Value->type().isVector();
           }))
    Against = "its operands are vectors";
  return true;
}

const Expr *Contraction::counterAt(Formula Pass) {
  const Type T = Loop->counter()->Ty;
  return Pass.as(T) + Open.Known.spell(Begin, T, B);
}

Formula Contraction::passes() {
  const Type T = Loop->counter()->Ty;
  const Formula Count(B, Open.Known.spell(Length, Type::U32, B));
  if (Begin == 0 && T == Type::U32)
    return Count;
  return (Formula(B, Open.Known.spell(Begin + Length, T, B)) > Open.Known.spell(Begin, T, B))
      .select(Count, 0);
}

const Expr *Contraction::appendOperand(const Expr *Part, ArrayRef<const Expr *> Ids, Formula Pass) {
  llvm::SmallDenseSet<const Variable *> Needed;
  const auto Need = [&](const Expr *Root) {
    forEachExpr(Root, [&](const Expr *E) { Needed.insert(asVariable(E)); });
  };
  Need(Part);
  SmallVector<const Stmt *> Lets;
  for (const Block Body : {Loop->body(), Before})
    for (const Stmt *S : llvm::reverse(Body))
      if (const auto *Let = dyn_cast<LetStmt>(S); Let && Needed.contains(Let->variable())) {
        Need(Let->value());
        Lets.insert(Lets.begin(), S);
      }

  Cloner Copy(B);
  for (auto [Named, Given] : llvm::zip(Open.Ids, Ids))
    Copy.substitute(Named, B.once(Named->Name, Given));
  Copy.substitute(Loop->counter(),
                  B.once(Loop->counter()->Name, Copy.rewriteExpr(counterAt(Pass))));
  Copy.rewriteStmts(Lets);
  return Copy.rewriteExpr(Part);
}

} // namespace vyre
