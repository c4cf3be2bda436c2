#include "vyre/IR/Module.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace vyre {

void Summary::merge(const Summary &Other) {
  Effects = Effects | Other.Effects;
  Depth = std::max(Depth, Other.Depth);
  Size = llvm::SaturatingAdd(Size, Other.Size);
}

Summary summarize(Block Body) {
  Summary Facts;
  for (const Stmt *S : Body)
    Facts.merge(S->summary());
  return Facts;
}

template <>
ArrayRef<StringRef> spellings<BufferKind>() {
  static constexpr auto Names = std::to_array<StringRef>(
      {"in", "out", "inout", "uniform", "persistent", "push", "shared", "local", "temp"});
  return Names;
}

std::optional<uint64_t> Buffer::constantLength() const {
  if (Shape.empty())
    return std::nullopt;
  uint64_t Length = 1;
  for (const Expr *Extent : Shape) {
    const std::optional<Int128> Count = asInteger(Extent);
    if (!Count || *Count < 0)
      return std::nullopt;
    Length = llvm::SaturatingMultiply(Length, static_cast<uint64_t>(*Count));
  }
  return Length;
}

uint32_t invocationsOf(const Kernel &K) {
  uint32_t Invocations = 1;
  for (const uint32_t Width : K.Workgroup.value_or(Dim3{1, 1, 1}))
    Invocations = llvm::SaturatingMultiply(Invocations, Width);
  return Invocations;
}

SmallVector<BoundBuffer> bindingsOf(const Kernel &K) {
  SmallVector<BoundBuffer> Bindings;
  uint64_t Next = 0;
  for (const Decl *Param : K.Params) {
    const auto *Bound = dyn_cast<Buffer>(Param);
    if (!Bound || !Bound->isBound())
      continue;
    if (Bound->Binding)
      Next = *Bound->Binding;
    Bindings.push_back({Bound, Next++});
  }
  return Bindings;
}

template <typename T>
static const T *findNamed(const std::vector<const T *> &Routines, StringRef Name) {
  const auto Found = llvm::find_if(Routines, [&](const T *R) { return R->Name == Name; });
  return Found == Routines.end() ? nullptr : *Found;
}

const Kernel *Module::findKernel(StringRef Name) const { return findNamed(Kernels, Name); }

const Pipeline *Module::findPipeline(StringRef Name) const { return findNamed(Pipelines, Name); }

const Routine *Module::find(StringRef Name) const {
  const Routine *Found = findKernel(Name);
  return Found ? Found : findPipeline(Name);
}

const Routine *Module::entry() const {
  if (Entry)
    return find(*Entry);
  if (Unchosen)
    return nullptr;
  if (!Pipelines.empty())
    return Pipelines.back();
  return Kernels.size() == 1 ? Kernels.front() : nullptr;
}

SmallVector<const Routine *> Module::launchable() const {
  SmallVector<const Routine *> All(Kernels.begin(), Kernels.end());
  llvm::append_range(All, Pipelines);
  return All;
}

SmallVector<StringRef> Module::entryNames() const {
  return llvm::map_to_vector(launchable(), [](const Routine *R) { return R->Name; });
}

Module withoutUnreachable(const Module &M) {
  llvm::DenseMap<StringRef, const Routine *> ByName;
  for (const Routine *Each : M.launchable())
    ByName.try_emplace(Each->Name, Each);
  llvm::DenseSet<const Routine *> Reached;
  SmallVector<const Routine *> Pending;
  const auto Reach = [&](const Routine *R) {
    if (Reached.insert(R).second)
      Pending.push_back(R);
  };
  for (Reach(M.entry()); !Pending.empty();) {
    const Block Body = Pending.pop_back_val()->Body;
    if (!M.Pipelines.empty())
      forEachStmt(Body, [&](const Stmt *S) {
        if (const auto *Launch = dyn_cast<LaunchStmt>(S))
          Reach(ByName.lookup(Launch->callee()));
      });
    if (summarize(Body).has(Effect::Calls))
      forEachExpr(Body, [&](const Expr *E) {
        if (const auto *Call = dyn_cast<CallExpr>(E))
          Reach(Call->callee());
      });
  }
  Module Kept = M;
  const auto IsUnreached = [&](const Routine *R) { return !Reached.contains(R); };
  llvm::erase_if(Kept.Functions, IsUnreached);
  llvm::erase_if(Kept.Kernels, IsUnreached);
  llvm::erase_if(Kept.Pipelines, IsUnreached);
  return Kept;
}

SmallVector<const Decl *> suppliedParameters(const Routine &R) {
  SmallVector<const Decl *> Supplied(R.Params);
  llvm::erase_if(Supplied, [](const Decl *Param) {
    return isa<Variable>(Param) && cast<Variable>(Param)->Role == VariableKind::Derived;
  });
  return Supplied;
}

SmallVector<const Decl *> namesOf(const Routine &R) {
  SmallVector<const Decl *> Named(R.Params);
  llvm::append_range(Named, R.Sizes);
  return Named;
}

bool isLaunchedIndirectly(const Kernel &K) {
  return llvm::any_of(K.Params, [](const Decl *Param) {
    return isa<Buffer>(Param) && cast<Buffer>(Param)->HoldsWorkgroupCounts;
  });
}

} // namespace vyre
