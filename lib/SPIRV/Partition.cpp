#include "Partition.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <utility>

namespace vyre::spirv {

/// Kernels that people write stay far below the first number.
constexpr size_t MostBranchesInPlace = 256;
constexpr size_t BranchesPerFunction = 32;
constexpr size_t MostReturnsInPlace = 32;

static bool branches(const Stmt *S) { return !S->blocks().empty(); }

/// No jump but `return` can leave a function, and some drivers want barriers in the entry point.
static bool staysInPlace(const Stmt *S) {
  return S->has(Effect::Breaks | Effect::Continues | Effect::Barrier) || neverFallsThrough(S);
}

/// Picks one level in every so many of a very deep nest, such as a long chain of `else if`.
static bool startsDeepNest(const Stmt *S) {
  const unsigned Depth = S->summary().Depth;
  return branches(S) && Depth > 2 * BranchesPerFunction && Depth % BranchesPerFunction == 0;
}

SmallVector<Part, 1> partition(Block Body) {
  const auto Count = [&](auto Which) { return static_cast<size_t>(llvm::count_if(Body, Which)); };
  if (Count(branches) <= MostBranchesInPlace && Count(startsDeepNest) == 0 &&
      Count([](const Stmt *S) { return S->has(Effect::Returns); }) <= MostReturnsInPlace)
    return {{Body, /*IsFunction=*/false}};
  SmallVector<Part, 1> Parts;
  while (!Body.empty()) {
    size_t Length = 0;
    for (size_t Branches = 0;
         Length < Body.size() && !staysInPlace(Body[Length]) && Branches < BranchesPerFunction;
         ++Length)
      Branches += branches(Body[Length]) ? 1 : 0;
    Parts.push_back({Body.take_front(std::max<size_t>(Length, 1)), /*IsFunction=*/Length > 0});
    Body = Body.drop_front(Parts.back().Statements.size());
  }
  return Parts;
}

static unsigned nestingOf(const Expr *E) {
  unsigned Deepest = 0;
  for (auto [Index, Operand] : llvm::enumerate(E->operands()))
    Deepest = std::max(Deepest, nestingOf(Operand) + (Index == 1 && branchesAround(E) ? 1 : 0));
  return Deepest;
}

static unsigned nestingInPlace(Block Statements, unsigned &Level) {
  unsigned Deepest = 0;
  for (const Stmt *S : Statements) {
    for (const Expr *Operand : S->operands())
      Deepest = std::max(Deepest, Level + nestingOf(Operand));
    for (const Block Inner : S->blocks())
      Deepest = std::max(Deepest, Level + (isa<BlockStmt>(S) ? 0 : 1) + nestingOf(Inner));
    Level += S->has(Effect::Returns | Effect::Continues) ? 1 : 0;
  }
  return Deepest;
}

unsigned nestingOf(Block Body) {
  unsigned Deepest = 0;
  unsigned Level = 0;
  bool MayHaveReturned = false;
  for (const Part &Next : partition(Body)) {
    Level += !Next.IsFunction && std::exchange(MayHaveReturned, false) ? 1 : 0;
    unsigned InFunction = Level + 1;
    Deepest =
        std::max(Deepest, nestingInPlace(Next.Statements, Next.IsFunction ? InFunction : Level));
    MayHaveReturned |= Next.IsFunction && summarize(Next.Statements).has(Effect::Returns);
  }
  return Deepest;
}

namespace {

class CrossingFinder {
public:
  void visit(Block Body, size_t Function) {
    for (const Part &Next : partition(Body)) {
      const size_t Within = Next.IsFunction ? ++LastFunction : Function;
      for (const Stmt *S : Next.Statements)
        visit(S, Within);
    }
  }

  llvm::DenseSet<const Decl *> Crossing;

private:
  void visit(const Stmt *S, size_t Function) {
    forEachMention(S, [&](const Decl *Mentioned) {
      if (const auto Home = Homes.find(Mentioned); Home != Homes.end() && Home->second != Function)
        Crossing.insert(Mentioned);
    });
    if (const Decl *Declared = declaredBy(S))
      Homes[Declared] = Function;
    for (const Block Body : S->blocks())
      visit(Body, Function);
  }

  llvm::DenseMap<const Decl *, size_t> Homes;
  size_t LastFunction = 0;
};

} // namespace

llvm::DenseSet<const Decl *> crossingDeclarations(Block Body) {
  CrossingFinder Finder;
  Finder.visit(Body, 0);
  return std::move(Finder.Crossing);
}

} // namespace vyre::spirv
