#include "Analysis/Slices.h"

#include "Analysis/EarlyExit.h"
#include "Lower/GroupReduction.h"

#include "vyre/Analysis/Writes.h"
#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace vyre {
namespace {

/// Puts the bounds checks back into code that may now run where it would not have.
const Expr *withChecks(const Expr *E, Builder &B) {
  if (!E->has(Effect::ReadsMemory))
    return E;
  const ExprList Operands =
      llvm::map_to_vector<4>(E->operands(), [&](const Expr *Part) { return withChecks(Part, B); });
  return isa<LoadExpr>(E) ? B.withAccess(E, {accessOf(E)->Place.Target}, Operands)
                          : B.withOperands(E, Operands);
}

void forEachMentionIn(Block Body, function_ref<void(const Decl *)> Visit) {
  forEachStmt(Body, [&](const Stmt *S) { forEachMention(S, Visit); });
}

/// Where the cut between the producer and the core lies.
enum class SliceCut : uint8_t {
  /// The producer computes all that it can.
  Late,
  /// It also takes the condition of an update: `if c { s += e; }` is `s += select(c, e, -0.0)`.
  Predicated,
  /// It leaves cheap arithmetic to the core, so that `v` and `v * v` need one tile.
  Early,
};

bool isCheap(const Expr *E) {
  const auto *Operation = dyn_cast<OpExpr>(E);
  return Operation && (llvm::is_contained({Op::Add, Op::Sub, Op::Mul, Op::Neg, Op::Abs, Op::Not,
                                           Op::Eq, Op::Ne, Op::Min, Op::Max},
                                          Operation->op()) ||
                       (Operation->op() >= Op::Lt && Operation->op() <= Op::Ge));
}

/// Tiles of words move as vectors, so a narrow scalar travels as one.
const Expr *widened(const Expr *E, Builder &B) {
  const Type T = E->type();
  if (T.isVector() || (!T.isBool() && T.bits() >= 32))
    return E;
  if (T.isBool())
    return ExprHandle(B, E).select(1, 0);
  return B.cast(Type::U32, T.isFloat() ? B.bitcast(Type::U16, E) : E);
}

const Expr *narrowed(const Expr *E, Type T, Builder &B) {
  if (E->type() == T)
    return E;
  if (T.isBool())
    return ExprHandle(B, E).differs(0);
  return T.isFloat() ? B.bitcast(T, B.cast(Type::U16, E)) : B.cast(T, E);
}

/// Roughly the instructions that a consumer spends on an iteration. A term also costs a store.
unsigned weightOf(const Slices &Parts) {
  unsigned Weight = 5 * Parts.Terms.size();
  forEachExpr(Parts.Core, [&](const Expr *E) { Weight += isa<OpExpr>(E) ? 1 : 0; });
  return Weight;
}

/// A window waits for its first load from Shared memory, as long as for eight dependent additions.
/// On an H200 a few long sums take 0.34 ms in windows of 8, 0.32 in 16 and 0.29 in 32 or 64.
uint32_t windowOf(const Slices &Parts, bool IsPacked) {
  if (summarize(Parts.Core).Size > 40 || Parts.Terms.size() > 2)
    return 8;
  return Parts.Terms.size() > 1 || IsPacked ? 16 : 32;
}

class Slicer : public Rewriter {
public:
  Slicer(ArrayRef<const ForStmt *> Levels, Block Body, const Dependences &Carries, SliceCut Cut,
         Builder &B)
      : Rewriter(B), Body(Body), Carries(Carries), Cut(Cut) {
    for (const ForStmt *Level : Levels)
      Inner.insert(Level->counter());
    forEachStmt(Body, [&](const Stmt *S) { Inner.insert(declaredBy(S)); });
  }

  std::optional<Slices> run(bool Drains) {
    bool SharesLocals = false;
    forEachMentionIn(Body, [&](const Decl *Named) {
      const auto *Memory = dyn_cast<Buffer>(Named);
      SharesLocals |= Memory && Memory->Role == BufferKind::Local && !Inner.contains(Memory);
    });
    if (SharesLocals || summarize(Body).has(Effect::Jumps))
      return std::nullopt;
    findSerial(Drains);
    const Block Core = B.block([&] {
      for (const Stmt *S : Body)
        InCore.contains(S) ? appendToCore(S, Drains) : appendToProducer(S);
    });
    if (Made.Terms.empty() && Made.Results.empty())
      return std::nullopt;
    Made.Producer = B.context().copy(Block(Producer));
    Made.Core = withComputed(Core);
    Made.Drain = withComputed(Drain);
    Made.ProducerInputs = inputsOf(Made.Producer);
    Made.CoreInputs = inputsOf(Made.Core);
    Made.Window = windowOf(Made, /*IsPacked=*/!Drains);
    forEachAccess(Made.Core,
                  [&](const MemoryAccess &Use) { Made.InCore.insert(Use.Place.Target); });
    return Made;
  }

  const Expr *rewriteExpr(const Expr *E) override {
    if (!isSerial(E) && !(Cut == SliceCut::Early && isCheap(E)))
      return isLoaded(E) ? narrowed(termFor(widened(E, B)), E->type(), B) : E;
    const auto *Operation = dyn_cast<OpExpr>(E);
    // A relaxed sum need not be fused, and its product takes only one tile.
    if (asOp(E, Op::Fma) && Carries.IsRelaxed && !isSerial(E->operand(0)) &&
        !isSerial(E->operand(1)) && llvm::is_contained(Carries.Carried, asVariable(E->operand(2))))
      return B.op(Op::Add, E->operand(2), rewriteExpr(B.op(Op::Mul, E->operand(0), E->operand(1))));
    const llvm::SaveAndRestore Lazy(
        IsCertain, IsCertain && (!Operation || Operation->info().Traits != OpTraits::ShortCircuit));
    return rewriteOperands(E);
  }

  void rewriteStmt(const Stmt *S) override {
    if (const auto *Let = dyn_cast<LetStmt>(S); Let && !Serial.contains(Let->variable()))
      return appendToProducer(B.withChildren(S, withChecks(Let->value(), B), {}));
    const llvm::SaveAndRestore Nested(IsCertain, IsCertain && S->blocks().empty());
    rewriteChildren(S);
  }

private:
  bool isSerial(const Expr *Root) const {
    bool Found = Root->has(Effect::Observable);
    forEachExpr(Root, [&](const Expr *E) {
      Found |= !isa<LengthExpr>(E) && declOf(E) && Serial.contains(declOf(E));
    });
    return Found;
  }

  bool isLoaded(const Expr *Root) const {
    bool Found = Root->has(Effect::ReadsMemory);
    forEachExpr(Root, [&](const Expr *E) { Found |= Loaded.contains(asVariable(E)); });
    return Found;
  }

  /// Finds the statements of the core, and what only it can read.
  void findSerial(bool ProducerStores) {
    Serial.insert(Carries.Carried.begin(), Carries.Carried.end());
    if (ProducerStores)
      Produced = Carries.Private;
    for (const Buffer *Memory : declaredBuffers(Body, BufferKind::Local))
      Serial.insert(Memory);

    const auto Progress = [&] { return Serial.size() + InCore.size() - Produced.size(); };
    for (std::optional<size_t> Before; Before != Progress();) {
      Before = Progress();
      for (const Stmt *Top : Body) {
        bool Belongs = Top->has(Effect::Fails);
        forEachStmt(Top, [&](const Stmt *S) {
          Belongs |= (definedBy(S) && Serial.contains(definedBy(S))) || writesInCore(S) ||
                     llvm::any_of(S->operands(), [&](const Expr *E) { return isSerial(E); });
        });
        if (Belongs)
          markSerial(Top);
      }
    }
  }

  /// The producer can store to a buffer in which each element belongs to one iteration, unless the
  /// core does so too.
  bool writesInCore(const Stmt *S) const {
    return isa<StoreStmt>(S) ? !Produced.contains(accessOf(S)->Place.Target)
                             : S->blocks().empty() && S->has(Effect::WritesMemory);
  }

  /// A `let` inside a statement of the core can still move out of it.
  void markSerial(const Stmt *Top) {
    if (InCore.insert(Top).second)
      forEachAccess(Top, [&](const MemoryAccess &Use) {
        const Buffer *Memory = Use.Place.Target;
        if (Use.How == MemoryAccess::Kind::Load)
          return;
        Produced.erase(Memory);
        if (!Carries.Private.contains(Memory) || !loadsPrecedeStores(Body, Memory))
          Serial.insert(Memory);
      });
    forEachStmt(Top, [&](const Stmt *S) {
      const Decl *Defined = isa<ForStmt>(S) ? declaredBy(S) : definedBy(S);
      const bool MayMove = isa<LetStmt>(S) && cast<Variable>(Defined)->Role == VariableKind::Let &&
                           !isSerial(S->operand(0));
      if (Defined && !MayMove)
        Serial.insert(Defined);
    });
  }

  void appendToProducer(const Stmt *S) {
    Producer.push_back(S);
    const auto *Let = dyn_cast<LetStmt>(S);
    if (Let && Let->variable()->Role == VariableKind::Let && !isLoaded(Let->value()))
      return Computed.push_back(Let);
    forEachStmt(S, [&](const Stmt *Part) {
      if (definedBy(Part))
        Loaded.insert(definedBy(Part));
    });
    // A term may read what this has changed.
    if (S->has(Effect::AssignsVariable | Effect::WritesMemory))
      Available.clear();
  }

  const Expr *termFor(const Expr *E) {
    for (const auto &[Value, Term] : Available)
      if (isSameTree(Value, E))
        return B.ref(Term);
    const Variable *Term = B.variable("term", E->type(), VariableKind::Let);
    llvm::append_range(Producer,
                       B.block([&] { B.define(Term, IsCertain ? E : withChecks(E, B)); }));
    Available.emplace_back(E, Term);
    Made.Terms.push_back(Term);
    return B.ref(Term);
  }

  /// The drain keeps the order of the stores to a buffer only if it has all of them.
  bool isDrained(const Buffer *Memory) const {
    bool All = !Serial.contains(Memory);
    for (const Stmt *Top : Body)
      forEachAccess(Top, [&](const MemoryAccess &Use) {
        if (Use.Place.Target == Memory && Use.How != MemoryAccess::Kind::Load)
          All &= Use.Site == Top && llvm::none_of(Use.Indices, [&](const Expr *Index) {
                   return isSerial(Index) || isLoaded(Index) || Index->has(Effect::ReadsVariable);
                 });
      });
    return All;
  }

  /// The operator and the term of `s = s + term` or `s = s * term`, if any thread can compute that.
  std::optional<std::pair<Op, const Expr *>> matchUpdate(const Stmt *S) const {
    const auto *Update = isa<AssignStmt>(S) ? dyn_cast<OpExpr>(S->operand(0)) : nullptr;
    if (!Update || (Update->op() != Op::Add && Update->op() != Op::Mul) ||
        Update->type().isVector())
      return std::nullopt;
    for (const size_t Side : {0, 1})
      if (asVariable(Update->operand(Side)) == definedBy(S) && !isSerial(Update->operand(1 - Side)))
        return std::pair(Update->op(), Update->operand(1 - Side));
    return std::nullopt;
  }

  /// Returns whether the statement is a condition around such updates.
  bool appendPredicated(const Stmt *S) {
    const auto *Branch = dyn_cast<IfStmt>(S);
    if (!Branch || !Branch->elseBody().empty() || isSerial(Branch->condition()) ||
        !llvm::all_of(Branch->thenBody(), [&](const Stmt *Part) { return matchUpdate(Part); }))
      return false;
    for (const Stmt *Part : Branch->thenBody()) {
      const auto [Combine, Term] = *matchUpdate(Part);
      const Variable *Total = cast<AssignStmt>(Part)->variable();
      B.at(Part->loc());
      const ExprHandle Chosen = ExprHandle(B, Branch->condition())
                                    .select(withChecks(Term, B), identityOf(Combine, Total->Ty, B));
      B.assign(Total, B.op(Combine, B.ref(Total), rewriteExpr(Chosen)));
    }
    return true;
  }

  void appendToCore(const Stmt *S, bool Drains) {
    if (Cut == SliceCut::Predicated && appendPredicated(S))
      return;
    const auto *Store = dyn_cast<StoreStmt>(S);
    if (!Drains || !Store || !isDrained(Store->access().Target))
      return rewriteStmt(S);
    const Expr *Value = rewriteExpr(Store->value());
    const Variable *Result = B.at(S->loc()).let("result", widened(Value, B));
    Made.Results.push_back(Result);
    llvm::append_range(Drain, B.block([&] {
      B.store(Store->access(), Store->indices(), narrowed(B.ref(Result), Value->type(), B));
    }));
  }

  /// A slice, after those of the producer's `let`s that it needs and that take no loading.
  Block withComputed(Block Slice) {
    DeclSet Needed;
    const auto Need = [&](const Decl *Named) { Needed.insert(Named); };
    forEachMentionIn(Slice, Need);
    SmallVector<const Stmt *> Whole(Slice);
    for (const LetStmt *Let : llvm::reverse(Computed)) {
      if (!Needed.contains(Let->variable()))
        continue;
      forEachMention(Let, Need);
      Whole.insert(Whole.begin(), Let);
    }
    return B.context().copy(Block(Whole));
  }

  SmallVector<const Variable *, 4> inputsOf(Block Slice) const {
    llvm::SmallSetVector<const Variable *, 4> Inputs;
    DeclSet Declared(Inner);
    Declared.insert(Made.Terms.begin(), Made.Terms.end());
    Declared.insert(Carries.Carried.begin(), Carries.Carried.end());
    forEachMentionIn(Slice, [&](const Decl *Named) {
      const auto *Read = dyn_cast<Variable>(Named);
      if (Read && !Read->isHostValue() && !Declared.contains(Read))
        Inputs.insert(Read);
    });
    return Inputs.takeVector();
  }

  Block Body;
  const Dependences &Carries;
  SliceCut Cut;
  /// What the loop declares, what only the core can read, and what the producer gets from memory.
  DeclSet Inner, Serial, Loaded;
  llvm::DenseSet<const Stmt *> InCore;
  BufferSet Produced;
  /// The producer's `let`s that any slice can compute again.
  SmallVector<const LetStmt *> Computed;
  SmallVector<std::pair<const Expr *, const Variable *>> Available;
  std::vector<const Stmt *> Producer, Drain;
  /// Whether what is being rewritten runs in every iteration.
  bool IsCertain = true;
  Slices Made;
};

} // namespace

SmallVector<Type> tileTypesOf(const Slices &Parts, SmallVectorImpl<size_t> *OfResults) {
  SmallVector<Type> Types = llvm::map_to_vector(Parts.Terms, std::mem_fn(&Decl::Ty));
  SmallVector<size_t> Taken;
  for (const Variable *Result : Parts.Results) {
    size_t Tile = 0;
    while (Tile < Types.size() && (Types[Tile] != Result->Ty || llvm::is_contained(Taken, Tile)))
      ++Tile;
    if (Tile == Types.size())
      Types.push_back(Result->Ty);
    Taken.push_back(Tile);
  }
  if (OfResults)
    *OfResults = std::move(Taken);
  return Types;
}

std::optional<Slices> sliceLoop(ArrayRef<const ForStmt *> Levels, Block Body,
                                const Dependences &Carries, bool Drains, Builder &B) {
  // Packing would compute every term of a row, however early that ends.
  if (!Drains && findLiveFlag(Body))
    return std::nullopt;
  std::optional<Slices> Best = Slicer(Levels, Body, Carries, SliceCut::Late, B).run(Drains);
  for (const SliceCut Cut : {SliceCut::Predicated, SliceCut::Early}) {
    if (!Best || Best->Terms.size() < 2)
      break;
    if (std::optional<Slices> Other = Slicer(Levels, Body, Carries, Cut, B).run(Drains);
        Other && weightOf(*Other) < weightOf(*Best))
      Best = std::move(Other);
  }
  return Best;
}

} // namespace vyre
