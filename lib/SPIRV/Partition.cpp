#include "Partition.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre::spirv {

/// Kernels that people write stay far below the first number.
constexpr size_t MostBranchesInPlace = 256;
constexpr size_t BranchesPerFunction = 32;

static bool branches(const Stmt *S) { return !S->blocks().empty(); }

/// A jump cannot leave a function, and some drivers want barriers in the entry point.
static bool staysInPlace(const Stmt *S) { return S->has(Effect::Jumps | Effect::Barrier); }

SmallVector<Part, 1> partition(Block Body) {
  if (static_cast<size_t>(llvm::count_if(Body, branches)) <= MostBranchesInPlace)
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
