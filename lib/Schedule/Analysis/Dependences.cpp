// Finds the buffers in which iterations may meet. They cannot if the counters are the digits of the
// position, as in a number of mixed radix.

#include "Analysis/Dependences.h"

#include "Analysis/EarlyExit.h"
#include "Normalize/HostModel.h"

#include "vyre/Analysis/Writes.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

class PrivacyProver {
public:
  PrivacyProver(ArrayRef<const ForStmt *> Levels, Block Body, OpenNest &Nest, IndexAnalysis &Known,
                Builder &B)
      : Levels(Levels), Nest(Nest), Known(Known), B(B), Counted(Levels) {
    forEachStmt(Body, [&](const Stmt *S) {
      Changing.insert(definedBy(S));
      if (const auto *Inner = dyn_cast<ForStmt>(S); Inner && isNormalLoop(Inner))
        Counted.push_back(Inner);
    });
  }

  bool isPrivate(ArrayRef<MemoryAccess> Uses) {
    const Polynomial Position = Known.positionOf(Uses.front());
    SmallVector<Digit> Digits;
    if (!findDigits(Position, Digits))
      return false;

    // Constant offsets make a run, which is the lowest digit. Any other has to lie beyond them all.
    Int128 Least = 0, Most = 0;
    SmallVector<Polynomial> Distant;
    bool IsProved = true;
    for (const MemoryAccess &Use : Uses) {
      const Polynomial Gap = Known.positionOf(Use) - Position;
      if (Use.How == MemoryAccess::Kind::Atomic || !Gap.isValid() ||
          llvm::any_of(Use.Indices, [](const Expr *Index) { return Index->type().bits() != 32; }))
        return false;
      Least = std::min(Least, Gap.constantTerm());
      Most = std::max(Most, Gap.constantTerm());
      if (!Gap.asConstant())
        Distant.push_back(Gap - Gap.constantTerm());
      IsProved &= Use.Place.isWhollyUnchecked(Use.Indices.size());
    }

    ExprList Tests;
    Polynomial Covered = Most - Least + 1;
    if (Digits.size() == 1 && Covered == 1 && Distant.empty() && isOwnStep(Digits[0]))
      return true;
    for (const Digit &Next : Digits) {
      if (!clears(Next.Stride, Covered, Tests))
        return false;
      Covered = Next.Stride * Known.of(Next.Loop->end());
    }
    const auto IsBeyond = [&](const Polynomial &Gap) {
      const auto [Times, Rest] = Gap.divide(Covered);
      return IsProved && Rest == 0 && Times.asConstant();
    };
    if (!IsProved) {
      const Expr *Whole = onHost(Covered);
      if (!Whole)
        return false;
      Tests.push_back(ExprHandle(B, Whole) <= UINT32_MAX);
    }
    return llvm::all_of(Distant, IsBeyond) && Nest.require(Tests);
  }

private:
  struct Digit {
    const ForStmt *Loop;
    /// Without its sign.
    Polynomial Stride;
  };

  /// From the lowest up. Fails unless each level is one, and nothing else moves the position.
  bool findDigits(Polynomial Rest, SmallVectorImpl<Digit> &Digits) {
    for (const ForStmt *Loop : Counted) {
      const Polynomial Stride = Known.strideOf(Rest, Loop->counter());
      if (Stride == 0 && !llvm::is_contained(Levels, Loop))
        continue;
      if (Stride.terms().size() != 1 || !isSteady(Stride) || !isSteady(Known.of(Loop->end())))
        return false;
      Rest = Rest - Stride * Known.of(Loop->counter());
      Digits.push_back({Loop, Stride.terms()[0].Coefficient < 0 ? Stride * -1 : Stride});
    }
    std::ranges::sort(Digits, {}, [](const Digit &Each) {
      return std::pair(Each.Stride.terms()[0].atoms().size(), Each.Stride.terms()[0].Coefficient);
    });
    return isSteady(Rest);
  }

  bool isSteady(const Polynomial &Form) const {
    return Known.isFixed(Form, [&](const Variable *Input) {
      return Changing.contains(Input) ||
             llvm::any_of(Levels, [&](const ForStmt *Loop) { return Loop->counter() == Input; });
    });
  }

  /// Such a position is the counter as it was written, which never wraps.
  bool isOwnStep(const Digit &Only) {
    const Expr *Step = Nest.Steps.lookup(Only.Loop->counter());
    return Only.Stride == 1 || (Step && Only.Stride == Known.of(Step));
  }

  const Expr *onHost(const Polynomial &Form) { return spellOnHost(Form, Known, B); }

  /// Whether a stride steps over all that the lower digits cover.
  bool clears(const Polynomial &Stride, const Polynomial &Covered, ExprList &Tests) {
    if (Stride.asConstant() && Covered.asConstant())
      return Stride.asConstant() >= Covered.asConstant();
    const Expr *Step = onHost(Stride);
    const Expr *Below = onHost(Covered);
    if (!Step || !Below || (!Covered.asConstant() && Stride.divide(Covered).second != 0))
      return false;
    if (Stride != Covered)
      Tests.push_back(ExprHandle(B, Step) >= Below);
    return true;
  }

  ArrayRef<const ForStmt *> Levels;
  OpenNest &Nest;
  IndexAnalysis &Known;
  Builder &B;
  /// The levels, and the loops inside them.
  SmallVector<const ForStmt *> Counted;
  DeclSet Changing;
};

/// The language leaves the order of such atomics open.
bool areUnorderedAtomics(ArrayRef<MemoryAccess> Uses, Block Body) {
  llvm::SmallDenseSet<const Node *> Unused;
  forEachStmt(Body, [&](const Stmt *S) {
    if (isa<EvalStmt>(S))
      Unused.insert(S->operand(0));
  });
  const auto OperatorOf = [](const MemoryAccess &Use) {
    return static_cast<const AtomicExpr *>(Use.Site)->op();
  };
  return llvm::all_of(Uses, [&](const MemoryAccess &Use) {
    return Use.How == MemoryAccess::Kind::Atomic && Unused.contains(Use.Site) &&
           OperatorOf(Use) <= AtomicOp::Xor && OperatorOf(Use) == OperatorOf(Uses.front());
  });
}

} // namespace

bool loadsPrecedeStores(Block Body, const Buffer *Memory) {
  bool HasStored = false;
  for (const Stmt *S : Body) {
    bool Loads = false, Stores = false;
    forEachAccess(S, [&](const MemoryAccess &Use) {
      if (Use.Place.Target == Memory)
        (Use.How == MemoryAccess::Kind::Load ? Loads : Stores) = true;
    });
    if (Loads && (HasStored || (Stores && !isa<StoreStmt>(S))))
      return false;
    HasStored |= Stores;
  }
  return true;
}

void findMemoryDependences(ArrayRef<const ForStmt *> Levels, Block Body, OpenNest &Nest,
                           IndexAnalysis &Known, Builder &B, Dependences &Found) {
  llvm::MapVector<const Buffer *, SmallVector<MemoryAccess, 2>> Accesses;
  forEachAccess(Body, [&](const MemoryAccess &Use) { Accesses[Use.Place.Target].push_back(Use); });
  const SmallVector<const Buffer *> Own = declaredBuffers(Body, BufferKind::Local);
  PrivacyProver Prover(Levels, Body, Nest, Known, B);
  for (const auto &[Memory, Uses] : Accesses) {
    const auto IsLoad = [](const MemoryAccess &Use) { return Use.How == MemoryAccess::Kind::Load; };
    if (llvm::all_of(Uses, IsLoad) || llvm::is_contained(Own, Memory) ||
        areUnorderedAtomics(Uses, Body))
      continue;
    // Each thread has 'local' memory of its own, so one thread has to write all of it.
    const bool IsPrivate = Memory->isBound() && Prover.isPrivate(Uses);
    (IsPrivate ? Found.Private : Found.Pinned).insert(Memory);
    if (!IsPrivate)
      Found.serialize(compose("its iterations may meet in '{}'", Memory->Name));
    // A scan runs its body twice.
    else if (Found.Kind == LoopKind::Scan && !loadsPrecedeStores(Body, Memory))
      Found.serialize(compose("it reads back what it stores in '{}'", Memory->Name));
  }
}

Dependences::Dependences(ArrayRef<const ForStmt *> Levels, Block Body, OpenNest &Nest,
                         IndexAnalysis &Known, bool FastMath, Builder &B)
    : IsRelaxed(FastMath) {
  for (const Stmt *S : Body)
    if (isa<AssignStmt>(S) && Nest.Trees.contains(definedBy(S)))
      Tree = cast<AssignStmt>(S)->variable();
  forEachStmt(Body, [&](const Stmt *S) { HoldsTree |= Nest.Trees.contains(declaredBy(S)); });
  if (const auto Results = findSearchResults(Body); !Results.empty() && !Tree) {
    Kind = LoopKind::Reduction;
    Carried = Results;
    Selections.push_back({Results, std::nullopt, /*PrefersFirst=*/true});
    return;
  }
  if (summarize(Body).has(Effect::Fails))
    serialize("it may end the run with a trap");
  if (summarize(Body).has(Effect::Jumps) || findLiveFlag(Body))
    serialize("it may end early");
  findRecurrences(Body, FastMath || Tree, *this);
  findMemoryDependences(Levels, Body, Nest, Known, B, *this);
  if (Tree && Carried.size() > 1)
    serialize("its term updates a value besides");
  if (Kind == LoopKind::Scan && HoldsTree)
    serialize("its terms come from a 'reduce'");
  forEachStmt(Body, [&](const Stmt *S) {
    if (isa<IntrinsicStmt>(S) && S->has(Effect::WritesMemory) &&
        !llvm::is_contained(declaredBuffers(Body, BufferKind::Local), asBuffer(S->operand(0))))
      serialize(compose("its iterations may meet in '{}'", asBuffer(S->operand(0))->Name));
  });
}

} // namespace vyre
