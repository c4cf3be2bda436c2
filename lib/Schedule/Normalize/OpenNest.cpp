#include "Normalize/OpenNest.h"

#include "Broadcast/HoldRows.h"

#include "vyre/Transforms/Scalar/Canonicalize.h"
#include "vyre/Transforms/Scalar/RangeFolder.h"
#include "vyre/Transforms/Utils/OpenKernel.h"

#include "vyre/Analysis/ElementCount.h"
#include "vyre/IR/Walk.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

#include <bit>

namespace vyre {

bool OpenNest::require(ArrayRef<const Expr *> Conditions) {
  const auto IsOpen = [](const Expr *Test) { return asLiteral(Test) != Value::fromBool(true); };
  if (!MayRequire)
    return llvm::none_of(Conditions, IsOpen);
  for (const Expr *Test : llvm::make_filter_range(Conditions, IsOpen))
    if (llvm::none_of(Requires, [&](const Expr *Known) { return isSameTree(Known, Test); }))
      Requires.push_back(Test);
  return true;
}

ExprList OpenNest::ordinarySizes(Builder &B) {
  ExprList Tests;
  const auto Bound = [&](ExprHandle Size) { Tests.append({Size >= 1, Size <= (1U << 30)}); };
  for (const Variable *Size : Editor.finish({})->Sizes)
    Bound({B, Size});
  for (const GridAxis &Axis : Grid)
    Bound({B, Axis.Extent});
  llvm::SmallSetVector<const Buffer *, 4> Signed;
  forEachAccess(Body, [&](const MemoryAccess &Use) {
    if (Use.Indices.size() == 1 && Use.Indices[0]->type() == Type::I32 &&
        Use.Place.Target->isBound())
      Signed.insert(Use.Place.Target);
  });
  for (const Buffer *Memory : Signed)
    Tests.push_back(ExprHandle(B, lengthOf(Memory, B)) <= INT32_MAX);
  return Tests;
}

const Kernel *OpenNest::asKernel(Builder &B) {
  Block Model = Body;
  for (const GridAxis &Axis : Grid)
    Model = B.block([&] { B.forLoop(Axis.Id, B.u32(0), Axis.Extent, B.u32(1), Model); });
  return Editor.finish(Model);
}

bool isNormalLoop(const ForStmt *Loop) {
  return Loop->counter()->Ty == Type::U32 && asInteger(Loop->begin()) == 0 &&
         asInteger(Loop->step()) == 1 && Loop->end()->operands().empty() &&
         !Loop->end()->has(Effect::ReadsVariable);
}

const ForStmt *innerLevelOf(const ForStmt *Outer) {
  const auto OnlyComputes = [](const Stmt *S) {
    return isa<LetStmt>(S) && cast<LetStmt>(S)->variable()->Role == VariableKind::Let &&
           !S->has(Effect::ReadsVariable | Effect::ReadsMemory | Effect::Observable);
  };
  const auto CountsOnHost = [](const ForStmt *Loop) {
    return isNormalLoop(Loop) && isHostExpr(Loop->end()) &&
           !summarize(Loop->body()).has(Effect::Jumps);
  };
  const auto *Inner = Outer->body().empty() ? nullptr : dyn_cast<ForStmt>(Outer->body().back());
  return Inner && CountsOnHost(Outer) && CountsOnHost(Inner) &&
                 llvm::all_of(Outer->body().drop_back(), OnlyComputes)
             ? Inner
             : nullptr;
}

void proveBounds(OpenNest &Nest, Builder &B) {
  Nest.Body = RangeFolder(*Nest.asKernel(B), allOf(Nest.Requires, B), B).rewrite(Nest.Body);
}

static unsigned countChecks(Block Body) {
  unsigned Checks = 0;
  forEachAccess(Body, [&](const MemoryAccess &Use) {
    Checks += Use.Indices.size() - std::popcount(Use.Place.UncheckedMask);
  });
  return Checks;
}

/// A signed or clamped index stays in bounds only as long as nothing wraps.
static void proveAtOrdinarySizes(OpenNest &Nest, Builder &B) {
  const unsigned Checks = countChecks(Nest.Body);
  if (Checks == 0 || !Nest.MayRequire)
    return;
  const ExprList Tests = Nest.ordinarySizes(B);
  const Expr *Given = B.op(Op::And, allOf(Nest.Requires, B), allOf(Tests, B));
  const Block Proved = RangeFolder(*Nest.asKernel(B), Given, B).rewrite(Nest.Body);
  if (countChecks(Proved) < Checks && Nest.require(Tests))
    Nest.Body = Proved;
}

static const Kernel *withPlainIndices(const Kernel *K, PassContext &Context) {
  Builder &B = Context.B;
  const Block Renamed = renameAssignments(K->Body, B);
  const Block Padded = padWindows(Renamed, B);
  K = withBody(K, Padded, B);
  if (Padded == Renamed)
    return K;
  Diagnostics Unheard;
  PassContext Quiet{B, Unheard, Context.Device};
  K = scalarizeLocals(unroll(K, Quiet), Quiet);
  return withBody(K, renameAssignments(K->Body, B), B);
}

OpenNest normalize(const Kernel *K, PassContext &Context) {
  Builder &B = Context.B;
  K = withPlainIndices(holdRows(K, Context), Context);
  const OpenKernel Open(*K, B);
  OpenNest Nest(K, B);
  Nest.Body = carryKeys(Open.Body, B);
  for (auto [Axis, Id] : llvm::enumerate(Open.Ids))
    Nest.Grid.push_back(
        {{AxisNames[Axis]}, Id, Nest.Editor.derive(nameOnAxis("extent", Axis), K->Grid[Axis])});
  Nest.MayRequire = Context.MayAddLaunches;
  Nest.Atomics = findAtomicUses(*K, B);
  // Privatizing finds the element of an atomic from the axes of the grid.
  Nest.KeepsGrid = !Nest.MayRequire || summarize(K->Body).has(Effect::Atomic);

  if (!Nest.KeepsGrid) {
    shrinkAxes(Nest, B);
    splitAxes(Nest, B);
  }
  proveBounds(Nest, B);
  bool HasNewAxes = false;
  if (const Block Proved = Nest.Body; summarize(Proved).has(Effect::Loops)) {
    Nest.Body = exposeRecurrences(Nest.Body, B);
    maskPairs(Nest, B);
    HasNewAxes = absorbGridStride(Nest, B);
    Nest.Body = alignLoops(Nest.Body, B);
    normalizeLoops(Nest, B);
    if (Nest.Body != Proved)
      proveBounds(Nest, B);
    raiseTrees(Nest, K->FastMath, B);
  }
  const Block Wide = Nest.Body;
  narrowIntegers(Nest, B);
  HasNewAxes |= Nest.Body != Wide;
  if (!Nest.KeepsGrid && (absorbParallelLoops(Nest, B) || HasNewAxes)) {
    shrinkAxes(Nest, B);
    splitAxes(Nest, B);
    proveBounds(Nest, B);
  }
  proveAtOrdinarySizes(Nest, B);
  forwardStores(Nest, B);
  if (const Block Proved = Nest.Body; (Nest.Body = promoteElements(Proved, B)) != Proved)
    proveBounds(Nest, B);
  if (!Nest.KeepsGrid)
    sinkAxis(Nest, B);
  fuseSiblingLoops(Nest, B);
  if (!Nest.KeepsGrid && coverBorders(Nest, B))
    proveBounds(Nest, B);
  flattenAccesses(Nest, B);
  sinkStores(Nest, B);
  Nest.Body = canonicalize(Nest.Body, B);
  mergeAxes(Nest, B);
  return Nest;
}

} // namespace vyre
