// Gives each invocation of an elementwise kernel four neighbouring elements. Where all four are in
// the grid and in every buffer, they move as one vector; the rest run the original body.
//   before: grid(n) { y[global_id.x] = -x[global_id.x]; }
//   after:  grid((n + 3) / 4) {
//             if global_id.x < n / 4 {
//               let x_4 = x[@vec4 global_id.x];
//               y[@vec4 global_id.x] = vec4<f32>(-x_4.x, -x_4.y, -x_4.z, -x_4.w);
//             } else {
//               for lane in 0..4 { let element = global_id.x * 4 + lane; if element < n { ... } }
//             }
//           }

#include "Canonicalize.h"
#include "KernelEditor.h"

#include "vyre/Analysis/Elements.h"
#include "vyre/IR/Rewriter.h"
#include "vyre/Plan/ElementCount.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

constexpr unsigned Lanes = 4;
/// Five copies of a larger body cost more in code and registers than wide accesses save.
constexpr uint32_t MaxBodySize = 1000;

/// A buffer whose own elements stay in variables while the four copies of the body run.
struct WideBuffer {
  const Buffer *Memory;
  bool IsLoaded;
  bool IsStored;
  bool IsAlwaysStored;
  /// For a buffer that is not always stored: whether some lane was.
  const Variable *Changed = nullptr;
  SmallVector<const Variable *, Lanes> Elements = {};
};

/// Copies the body for one element.
class ElementCloner : public Cloner {
public:
  ElementCloner(Builder &B, const ElementUses &Uses, const Variable *Element,
                ArrayRef<WideBuffer> InVariables = {}, unsigned Lane = 0)
      : Cloner(B), Uses(Uses), Element(Element), InVariables(InVariables), Lane(Lane) {}

  const Expr *rewriteExpr(const Expr *E) override {
    if (const auto *Id = dyn_cast<BuiltinExpr>(E);
        Id && Id->id() == Builtin::GlobalId && Id->axis() == 0)
      return B.at(E->loc()).ref(Element);
    if (const WideBuffer *Wide = variablesFor(accessOf(E)))
      return B.at(E->loc()).ref(Wide->Elements[Lane]);
    return rewriteOperands(E);
  }

  void rewriteStmt(const Stmt *S) override {
    const WideBuffer *Wide = variablesFor(accessOf(S));
    if (!Wide)
      return Cloner::rewriteStmt(S);
    B.assign(Wide->Elements[Lane], rewriteExpr(cast<StoreStmt>(S)->value()));
    if (Wide->Changed)
      B.assign(Wide->Changed, B.boolean(true));
  }

private:
  const WideBuffer *variablesFor(const std::optional<MemoryAccess> &Found) const {
    if (!Found || Found->Place.Lanes > 1 || !Uses.ownAxes(Found->Indices))
      return nullptr;
    const auto *Wide = llvm::find_if(
        InVariables, [&](const WideBuffer &W) { return W.Memory == Found->Place.Target; });
    return Wide == InVariables.end() ? nullptr : Wide;
  }

  const ElementUses &Uses;
  const Variable *Element;
  ArrayRef<WideBuffer> InVariables;
  unsigned Lane;
};

class Coarsener {
public:
  Coarsener(const Kernel *K, Builder &B) : K(K), B(B), Uses(*K), Editor(K, B) {}

  /// Chooses the wide buffers. Returns why the kernel should stay as it is, or nothing.
  std::optional<std::string> findObstacle() {
    const Summary Facts = summarize(K->Body);
    if (K->Workgroup || K->Grid.size() != 1)
      return K->Workgroup ? "it declares its own workgroup" : "its grid has several axes";
    if (Facts.has(Effect::Loops | Effect::Returns))
      return Facts.has(Effect::Loops) ? "it has a loop" : "it returns early";
    if (Facts.has(Effect::OrdersMemory))
      return "its atomics order its accesses";
    if (Facts.Size > MaxBodySize)
      return "its body is large";

    for (const auto &[Memory, Use] : Uses.buffers()) {
      const bool IsAlwaysStored = Use.StoresOwn && storesFirst(K->Body, Memory);
      const bool IsLoaded = Use.LoadsOwn && !IsAlwaysStored;
      const bool CanBeWide =
          Use.Own && !Memory->Ty.isVector() && (!Memory->isWritable() || Use.isOwnOnly());
      if (CanBeWide && (IsLoaded || IsAlwaysStored))
        Wide.push_back({Memory, IsLoaded, Use.StoresOwn, IsAlwaysStored});
    }
    // Neighbouring invocations would store four elements apart, which is slower than before.
    std::optional<std::string> Obstacle;
    forEachAccess(K->Body, [&](const MemoryAccess &Found) {
      const Buffer *Memory = Found.Place.Target;
      if (Found.How == MemoryAccess::Kind::Store && Memory->isBound() &&
          llvm::none_of(Wide, [&](const WideBuffer &W) { return W.Memory == Memory; }))
        Obstacle = compose("the stores to '{}' cannot be joined into vectors", Memory->Name);
    });
    if (!Obstacle && Wide.empty())
      return "no buffer is accessed at 'global_id.x'";
    return Obstacle;
  }

  const Kernel *run() {
    const Expr *Count = K->Grid[0];
    ExprList Limits = {Count};
    for (const WideBuffer &Each : Wide)
      Limits.push_back(lengthOf(Each.Memory, B));
    const Expr *WholeVectors = Editor.derive(
        "whole_vectors", simplify(B.op(Op::Div, leastOf(Limits, *K, B), B.u32(Lanes)), B));
    Editor.Grid = {Editor.derive("vectors", divideRoundingUp(Count, Lanes, B))};

    const Block Body = B.block([&] {
      const Block Vectors = B.block([&] { appendVectorPath(); });
      const Block Scalars = B.block([&] { appendScalarPath(Count); });
      B.ifElse(B.op(Op::Lt, vectorIndex(), WholeVectors), Vectors, Scalars);
    });
    return Editor.finish(canonicalize(Body, B));
  }

private:
  const Expr *vectorIndex() { return B.at(K->Loc).builtin(Builtin::GlobalId, 0); }

  const Variable *elementAt(const Expr *Lane) {
    return B.let("element", B.op(Op::Add, B.op(Op::Mul, vectorIndex(), B.u32(Lanes)), Lane));
  }

  void appendVectorPath() {
    for (WideBuffer &Each : Wide)
      appendLoad(Each);
    for (unsigned Lane = 0; Lane < Lanes; ++Lane)
      ElementCloner(B, Uses, elementAt(B.u32(Lane)), Wide, Lane).rewriteStmts(K->Body);
    for (const WideBuffer &Each : Wide)
      if (Each.IsStored)
        appendStore(Each);
  }

  void appendLoad(WideBuffer &Each) {
    const Buffer *Memory = Each.Memory;
    const Expr *Loaded = Each.IsLoaded
                             ? B.ref(B.let(compose("{}_{}", Memory->Name, AxisNames),
                                           B.load(Access::unchecked(Memory, Lanes), vectorIndex())))
                             : B.constant(Memory->Ty.withLanes(Lanes), 0);
    for (unsigned Lane = 0; Lane < Lanes; ++Lane)
      Each.Elements.push_back(B.var(nameOnAxis(Memory->Name, Lane), B.lane(Loaded, Lane)));
    if (Each.IsStored && !Each.IsAlwaysStored)
      Each.Changed = B.var(compose("{}_changed", Memory->Name), B.boolean(false));
  }

  void appendStore(const WideBuffer &Each) {
    ExprList Elements;
    for (const Variable *Element : Each.Elements)
      Elements.push_back(B.ref(Element));
    B.ifThen(Each.Changed ? B.ref(Each.Changed) : B.boolean(true), [&] {
      B.store(Access::unchecked(Each.Memory, Lanes), vectorIndex(),
              B.vector(Each.Memory->Ty.withLanes(Lanes), Elements));
    });
  }

  void appendScalarPath(const Expr *Count) {
    const Variable *Lane = B.variable("lane", Type::U32, VariableKind::Counter);
    const Block EachLane = B.block([&] {
      const Variable *Element = elementAt(B.ref(Lane));
      B.ifThen(B.op(Op::Lt, B.ref(Element), Count),
               [&] { ElementCloner(B, Uses, Element).rewriteStmts(K->Body); });
    });
    B.forLoop(Lane, B.u32(0), B.u32(Lanes), B.u32(1), EachLane);
  }

  const Kernel *K;
  Builder &B;
  ElementUses Uses;
  KernelEditor Editor;
  SmallVector<WideBuffer, 4> Wide;
};

} // namespace

const Kernel *coarsen(const Kernel *K, PassContext &Context) {
  Coarsener Pass(K, Context.B);
  if (const std::optional<std::string> Obstacle = Pass.findObstacle()) {
    Context.Diags.remark(K->Loc,
                         "coarsen: '{}' stays at one element for each invocation, because {}",
                         K->Name, *Obstacle);
    return K;
  }
  Context.Diags.remark(K->Loc, "coarsen: each invocation of '{}' takes {} elements, as vectors",
                       K->Name, Lanes);
  return Pass.run();
}

} // namespace vyre
