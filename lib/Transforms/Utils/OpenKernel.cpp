#include "OpenKernel.h"

#include "KernelEditor.h"

#include "vyre/IR/Rewriter.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <bit>

namespace vyre {

bool hasMuchLocalMemory(Block Body) {
  constexpr uint64_t MostBytes = 128;
  uint64_t Bytes = 0;
  for (const Buffer *Memory : declaredBuffers(Body, BufferKind::Local))
    Bytes += Memory->constantLength().value_or(0) * Memory->Ty.bytes();
  return Bytes > MostBytes;
}

Obstacle findFixedMapping(const Kernel &K) {
  const Summary Facts = summarize(K.Body);
  if (K.Workgroup)
    return "it has a workgroup";
  if (Facts.has(Effect::Returns))
    return "it returns early";
  if (Facts.has(Effect::OrdersMemory))
    return "its atomics order its accesses";
  if (hasMuchLocalMemory(K.Body))
    return "it has much 'local' memory";
  Obstacle Found;
  forEachAccess(K.Body, [&](const MemoryAccess &Use) {
    if (Use.Place.UncheckedMask != 0)
      Found = "it is tuned already";
  });
  return Found;
}

static bool isEager(PassContext &Context) { return Context.choose(Choice::Eager, 0) != 0; }

Obstacle findSlowWorkgroups(PassContext &Context) {
  if (Context.Device.Kind == DeviceKind::Software && !isEager(Context))
    return "barriers are slow on a software device";
  return std::nullopt;
}

void appendCopy(Block Body, ArrayRef<const Variable *> Open, ArrayRef<const Expr *> Values,
                Builder &B) {
  Cloner Copy(B);
  for (auto [Named, Given] : llvm::zip(Open, Values))
    Copy.substitute(Named, B.once(Named->Name, Given));
  Copy.rewriteStmts(Body);
}

OpenKernel::OpenKernel(const Kernel &K, Builder &B) {
  for (size_t Axis = 0; Axis < K.Grid.size(); ++Axis)
    Ids.push_back(B.variable(nameOnAxis("id", Axis), Type::U32, VariableKind::Counter));
  // Regions only say where code came from, and would hide its loops.
  struct RegionOpener : Rewriter {
    using Rewriter::Rewriter;
    const Expr *rewriteExpr(const Expr *E) override { return E; }
    void rewriteStmt(const Stmt *S) override {
      isa<BlockStmt>(S) ? rewriteStmts(S->blocks()[0]) : rewriteChildren(S);
    }
  };
  Body = replaceBuiltins(RegionOpener(B).rewrite(K.Body), B, [&](Builtin Id, unsigned Axis) {
    return Id != Builtin::GlobalId ? nullptr : Axis < Ids.size() ? B.ref(Ids[Axis]) : B.u32(0);
  });
  B.at(K.Loc);
  Known.learn(Body);
}

bool OpenKernel::followsFromIds(const MemoryAccess &Use) {
  return llvm::all_of(Use.Indices, [&](const Expr *Index) {
    return Index->type().bits() == 32 && Known.isFixed(Known.of(Index), [&](const Variable *Input) {
      return !llvm::is_contained(Ids, Input);
    });
  });
}

uint32_t chooseInvocations(uint32_t Proposed, PassContext &Context) {
  const Target &Device = Context.Device;
  return std::bit_floor(std::min({Context.choose(Choice::Workgroup, Proposed),
                                  Device.MaxWorkgroupInvocations, Device.MaxWorkgroupSize[0]}));
}

Formula invocationsInGrid(const Kernel &K, Builder &B) {
  Formula Total = Formula::of(B, 1);
  for (const Expr *Extent : K.Grid)
    Total = Total * Extent;
  return Total;
}

const Expr *paysInSoftware(const Kernel &K, PassContext &Context) {
  constexpr uint32_t Least = 1 << 15;
  if (!findSlowWorkgroups(Context))
    return nullptr;
  return invocationsInGrid(K, Context.B) >= Least;
}

uint32_t invocationsToFill(PassContext &Context) {
  constexpr uint32_t PerUnit = 512;
  return isEager(Context) ? 0 : Context.Device.likelyComputeUnits() * PerUnit;
}

} // namespace vyre
