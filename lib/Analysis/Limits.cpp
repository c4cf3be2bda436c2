#include "vyre/Analysis/Limits.h"

#include "vyre/IR/Walk.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"

namespace vyre {

void reportTooDeep(Location Loc, Diagnostics &Diags) {
  Diags.error(Loc, "the program nests deeper than {} levels, calls included", limits::Depth)
      .fix("name parts of it with 'let', or flatten its blocks");
}

void reportTooLarge(Location Loc, Diagnostics &Diags) {
  Diags
      .error(Loc, "the program has more than {} nodes once its calls and constants are written out",
             limits::Nodes)
      .fix("use a loop in place of what repeats, or split the program");
}

static void addShape(const Decl *Declared, Summary &Facts) {
  if (const auto *Memory = dyn_cast_if_present<Buffer>(Declared))
    for (const Expr *Extent : Memory->Shape)
      Facts.merge(Extent->summary());
}

/// What each launch of a routine spells out again.
static Summary summarizeSignature(const Routine &R, ArrayRef<const Expr *> Grid = {}) {
  Summary Facts = {.Size = static_cast<uint32_t>(R.Params.size())};
  for (const Decl *Param : R.Params) {
    addShape(Param, Facts);
    if (const auto *Scalar = dyn_cast<Variable>(Param); Scalar && Scalar->Init)
      Facts.merge(Scalar->Init->summary());
  }
  for (const Expr *Extent : Grid)
    Facts.merge(Extent->summary());
  return Facts;
}

static size_t countCuts(Block Body) {
  if (!summarize(Body).has(Effect::Cuts))
    return 0;
  size_t Count = 0;
  forEachStmt(Body, [&](const Stmt *S) {
    const auto *Called = dyn_cast<IntrinsicStmt>(S);
    Count += Called && S->has(Effect::Cuts) ? 1 : 0;
  });
  forEachExpr(Body, [&](const Expr *E) {
    if (const auto *Call = dyn_cast<CallExpr>(E))
      Count += countCuts(Call->callee()->Body);
  });
  return Count;
}

namespace {

class LimitChecker {
public:
  LimitChecker(const Module &M, Diagnostics &Diags) : M(M), Diags(Diags) {
    for (const Kernel *K : M.Kernels)
      Callees.try_emplace(K->Name, Callee{nullptr, summarizeSignature(*K, K->Grid)});
    for (const Pipeline *P : M.Pipelines)
      Callees.try_emplace(P->Name, Callee{P, summarizeSignature(*P)});
  }

  bool run() {
    const auto CheckKernel = [&](const Kernel *K) {
      return check(*K, K->Grid) && addKernels(1 + countCuts(K->Body), K->Loc);
    };
    return llvm::all_of(M.Functions, [&](const Function *F) { return check(*F); }) &&
           llvm::all_of(M.Kernels, CheckKernel) &&
           llvm::all_of(M.Pipelines,
                        [&](const Pipeline *P) { return addKernels(1, P->Loc) && check(*P); });
  }

private:
  struct Callee {
    /// Null for a kernel, whose body a launch does not copy.
    const Pipeline *Inlined;
    Summary Signature;
  };

  bool check(const Routine &R, ArrayRef<const Expr *> Grid = {}) {
    Summary Facts = summarizeSignature(R, Grid);
    Facts.merge(measureBody(R, 0));
    Nodes += Facts.Size;
    if (Facts.Depth > limits::Depth)
      reportTooDeep(R.Loc, Diags);
    else if (Nodes > limits::Nodes)
      reportTooLarge(R.Loc, Diags);
    else if (R.Params.size() + R.Sizes.size() > limits::Parameters)
      Diags.error(R.Loc, "this has more than {} parameters and sizes", limits::Parameters)
          .fix("gather them into buffers");
    else
      checkWords(R);
    return Diags.errorCount() == ErrorsBefore;
  }

  /// With the shapes that it declares and the pipelines that it calls, `Above` levels down.
  Summary measureBody(const Routine &R, unsigned Above) {
    if (const auto Known = Measured.find(&R); Known != Measured.end())
      return Known->second;
    Summary Facts = summarize(R.Body);
    const uint16_t OwnDepth = Facts.Depth;
    if (Above + OwnDepth > limits::Depth)
      return {.Depth = UINT16_MAX};
    Open.insert(&R);
    forEachStmt(R.Body, [&](const Stmt *S) {
      addShape(declaredBy(S), Facts);
      const auto *Launch = dyn_cast<LaunchStmt>(S);
      const Callee Called = Launch ? Callees.lookup(Launch->callee()) : Callee();
      Facts.merge(Called.Signature);
      if (Open.contains(Called.Inlined)) {
        Diags.error(S->loc(), "pipeline '{}' calls itself", Called.Inlined->Name).fix("use a loop");
      } else if (Called.Inlined && Facts.Depth <= limits::Depth) {
        Summary Inner = measureBody(*Called.Inlined, Above + OwnDepth);
        Inner.Depth = llvm::SaturatingAdd(Inner.Depth, OwnDepth);
        Facts.merge(Inner);
      }
    });
    Open.erase(&R);
    return Measured[&R] = Facts;
  }

  bool addKernels(size_t Count, Location Loc) {
    Kernels += Count;
    if (Kernels > limits::Kernels)
      Diags.error(Loc, "the program has more than {} kernels, pipelines and cuts", limits::Kernels)
          .fix("use a loop in place of what repeats, or split the program");
    return Kernels <= limits::Kernels;
  }

  void checkWords(const Routine &R) {
    const auto Check = [&](StringRef Word, StringRef What, Location Loc) {
      if (Word.size() > limits::WordBytes && Diags.errorCount() == ErrorsBefore)
        Diags.error(Loc, "this {} is longer than {} bytes", What, limits::WordBytes)
            .fix("shorten it");
    };
    Check(R.Name, "name", R.Loc);
    for (const Decl *Named : namesOf(R))
      Check(Named->Name, "name", Named->Loc);
    forEachStmt(R.Body, [&](const Stmt *S) {
      if (const Decl *Named = declaredBy(S))
        Check(Named->Name, "name", Named->Loc);
      else if (const auto *Called = dyn_cast<IntrinsicStmt>(S))
        Check(Called->text(), "message or tag", S->loc());
    });
  }

  const Module &M;
  Diagnostics &Diags;
  size_t ErrorsBefore = Diags.errorCount();
  llvm::StringMap<Callee> Callees;
  llvm::DenseMap<const Routine *, Summary> Measured;
  llvm::DenseSet<const Routine *> Open;
  uint64_t Nodes = 0;
  size_t Kernels = 0;
};

} // namespace

bool checkLimits(const Module &M, Diagnostics &Diags) { return LimitChecker(M, Diags).run(); }

} // namespace vyre
