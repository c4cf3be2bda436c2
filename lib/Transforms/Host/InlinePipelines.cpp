// Leaves pipelines that call nothing but kernels, and spells each launch out: every argument is a
// name or a literal, and every size is given.
//   before: pipeline p(inout x: f32[h, w]) { smooth(x, 2.0 * a); }
//   after:  pipeline p(inout x: f32[h, w]) {
//             let by = 2.0 * a; @exact let n = h * w; scale(x, by, n = n); }

#include "Append/Append.h"
#include "Legalize/ExpandTrees.h"
#include "LowerParts.h"
#include "Normalize/Inliner.h"
#include "Normalize/Returns.h"
#include "Starts.h"
#include "vyre/Transforms/Scalar/Canonicalize.h"
#include "vyre/Transforms/Utils/HostCode.h"
#include "vyre/Transforms/Utils/KernelEditor.h"

#include "vyre/ABI/Layout.h"
#include "vyre/ABI/Status.h"
#include "vyre/Format/Text.h"
#include "vyre/IR/Names.h"
#include "vyre/IR/Rewriter.h"
#include "vyre/IR/Walk.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

/// Copies the body of a pipeline that is flat already to the place of a call.
class PipelineCopier : public Cloner {
public:
  PipelineCopier(const LaunchArguments &Given, Builder &B) : Cloner(B), Given(Given) {
    for (const auto &[Param, Argument] : Given)
      if (const auto *Memory = dyn_cast<Buffer>(Param))
        replace(Memory, asBuffer(Argument));
      else
        substitute(cast<Variable>(Param), Argument);
  }

  const Expr *rewriteExpr(const Expr *E) override {
    const std::optional<MemoryAccess> Found = accessOf(E);
    if (!isReshaped(Found))
      return rewriteOperands(E);
    return B.load({replacementOf(Found->Place.Target)}, flatIndex(*Found));
  }

  void rewriteStmt(const Stmt *S) override {
    const std::optional<MemoryAccess> Found = accessOf(S);
    if (!isReshaped(Found))
      return Cloner::rewriteStmt(S);
    const Expr *Index = flatIndex(*Found);
    B.store({replacementOf(Found->Place.Target)}, Index, rewriteExpr(S->operands().back()));
  }

private:
  /// The argument may have another shape than the parameter, whose extents bound the indices.
  bool isReshaped(const std::optional<MemoryAccess> &Found) const {
    return Found && Found->Indices.size() > 1 && Given.contains(Found->Place.Target);
  }

  const Expr *flatIndex(const MemoryAccess &Found) {
    const Expr *Flat = B.constant(Type::U64, 0);
    ExprList InBounds;
    for (auto [Written, Length] : llvm::zip(Found.Indices, Found.Place.Target->Shape)) {
      const Expr *Index = B.once("index", B.cast(Type::U64, rewriteExpr(Written)));
      const Expr *Extent =
          B.cast(Type::U64, B.exactOnce("extent", inCallerTerms(Length, Given, B)));
      InBounds.push_back(B.op(Op::Lt, Index, Extent));
      Flat = B.op(Op::Add, B.op(Op::Mul, Flat, Extent), Index);
    }
    return B.op(Op::Select, {allOf(InBounds, B), Flat, B.constant(Type::U64, UINT64_MAX)});
  }

  const LaunchArguments &Given;
};

class PipelineFlattener : public Rewriter {
public:
  PipelineFlattener(Module &M, PassContext &Context)
      : Rewriter(Context.B), M(M), Files(Context.Diags.sources()), Filler(M, B), Parts(M, Context) {
  }

  const Pipeline *flatten(const Pipeline *P) {
    if (Flat.contains(P))
      return P;
    Pipeline Draft = *P;
    Draft.Body = B.block([&] {
      Draft.Params = Filler.startParameters(*P, *this);
      B.append(rewrite(P->Body));
    });
    if (llvm::equal(Draft.Body, P->Body))
      Draft.Body = P->Body;
    Draft.Body = removeDeadCode(expandHostTrees(Draft.Body, B), B);
    const Pipeline *Result =
        Draft.Body == P->Body && Draft.Params == P->Params ? P : B.finish(Draft);
    *llvm::find(M.Pipelines, P) = Result;
    Flat.insert(Result);
    return Result;
  }

  const Expr *rewriteExpr(const Expr *E) override {
    if (const Expr *Length = Parts.lengthOfView(E))
      return Length;
    const auto *Call = dyn_cast<CallExpr>(E);
    if (!Call)
      return rewriteOperands(E);
    const ExprList Arguments = rewriteInOrder(Call->operands());
    return inlineCall(Call->callee(), Arguments, B.at(E->loc()), {nullptr, &Files});
  }

  void rewriteStmt(const Stmt *S) override {
    if (const auto *Launch = dyn_cast<LaunchStmt>(S))
      return rewriteLaunch(Launch);
    if (const auto *Declare = dyn_cast<DeclareStmt>(S))
      return rewriteTemporary(Declare);
    // What an `@exact let` mentions may have been declared anew.
    if (const auto *Let = dyn_cast<LetStmt>(S); Let && Let->variable()->isHostValue())
      if (const Expr *Value = rewriteExpr(Let->value()); Value != Let->value())
        return replace(Let->variable(), B.exact(Let->variable()->Name, Value));
    rewriteChildren(S);
  }

private:
  /// An extent keeps its value, whatever becomes of the variables in it.
  void rewriteTemporary(const DeclareStmt *S) {
    Buffer Draft = *S->buffer();
    ExprList Shape = rewriteInOrder(Draft.Shape);
    for (const Expr *&Extent : Shape)
      if (Extent->has(Effect::ReadsVariable))
        Extent = B.ref(B.exact(compose("{}_extent", Draft.Name), Extent));
    const Expr *Start = std::exchange(Draft.Start, nullptr);
    if (Start || ArrayRef(Shape) != Draft.Shape) {
      Draft.Shape = Shape;
      replace(S->buffer(), B.declare(Draft));
    }
    rewriteChildren(S);
    Filler.appendFill(replacementOf(S->buffer()), Start);
  }

  /// Lowering a launch may add kernels, so the index catches up first.
  const Kernel *kernelNamed(StringRef Name) {
    for (const Kernel *K : llvm::drop_begin(M.Kernels, std::exchange(Indexed, M.Kernels.size())))
      Kernels.try_emplace(K->Name, K);
    return Kernels.lookup(Name);
  }

  /// An `out` with no shape takes the length of its argument, so a launch needs a copy of the
  /// kernel with a size for it.
  const Kernel *sized(const Kernel *K) {
    const auto LacksShape = [](const Decl *Param) {
      return isa<Buffer>(Param) && cast<Buffer>(Param)->lacksShape();
    };
    if (llvm::none_of(K->Params, LacksShape))
      return K;
    const Kernel *&Copy = SizedCopies[K];
    if (Copy)
      return Copy;
    SmallVector<const Variable *> Sizes(K->Sizes);
    SmallVector<const Decl *> Taken = namesOf(*K);
    Kernel Draft = *editBuffers(K, B, [&](const Buffer *Original, Buffer &Shaped) {
      if (!Original->lacksShape())
        return;
      const std::string Name = freshName(compose("{}_len", Original->Name), [&](StringRef Tried) {
        return llvm::any_of(Taken, [&](const Decl *Named) { return Named->Name == Tried; });
      });
      Taken.push_back(Sizes.emplace_back(B.variable(Name, Type::U32, VariableKind::Size)));
      Shaped.Shape = B.context().copy<const Expr *>(B.ref(Sizes.back()));
    });
    const std::string Name =
        freshName(compose("{}.sized", K->Name), [&](StringRef Tried) { return M.find(Tried); });
    Draft.Name = Name;
    Draft.Sizes = Sizes;
    return Copy = M.Kernels.emplace_back(B.finish(Draft));
  }

  void rewriteLaunch(const LaunchStmt *S) {
    const Pipeline *Nested = M.findPipeline(S->callee());
    if (passesPart(S, M))
      return rewriteStmts(
          Parts.lower(S, Nested ? nullptr : sized(kernelNamed(S->callee())), *this));
    const Routine &Callee =
        *(Nested ? static_cast<const Routine *>(flatten(Nested)) : sized(kernelNamed(S->callee())));
    LaunchArguments Given = llvm::cantFail(matchArguments(*S, Callee));
    for (auto &[Param, Argument] : Given) {
      const Expr *Value = rewriteExpr(Argument);
      Argument = B.at(S->loc()).once(Param->Name, Value);
    }
    llvm::cantFail(solveSizes(Callee, Given, B));
    for (auto &[Param, Argument] : Given)
      Argument = B.exactOnce(Param->Name, Argument);
    appendExtentChecks(*S, Given, Files, B);
    if (!Nested)
      return appendLaunch(Callee, Given, B);

    appendLengthChecks(Callee, Given, &Files, B);
    for (const auto &[Param, Argument] : Given)
      if (const auto *Memory = dyn_cast<Buffer>(Param); Memory && Memory->Role == BufferKind::Out)
        B.intrinsic(Intrinsic::Zero, Argument);
    const Block Body = PipelineCopier(Given, B).rewrite(Callee.Body);
    if (summarize(Body).has(Effect::Returns))
      appendWithoutReturns(Body, nullptr, B);
    else
      B.append(Body);
  }

  Module &M;
  const Sources &Files;
  StartFiller Filler;
  PartLowering Parts;
  llvm::DenseSet<const Pipeline *> Flat;
  llvm::DenseMap<const Kernel *, const Kernel *> SizedCopies;
  llvm::DenseMap<StringRef, const Kernel *> Kernels;
  size_t Indexed = 0;
};

} // namespace

Module inlinePipelines(const Module &M, PassContext &Context) {
  const Module WithoutLists = lowerLists(M, Context);
  Module Result = WithoutLists;
  if (Result.Pipelines.empty())
    return Result;
  PipelineFlattener Flattener(Result, Context);
  for (const Pipeline *P : WithoutLists.Pipelines)
    Flattener.flatten(Result.findPipeline(P->Name));
  return Result.Entry ? withoutUnreachable(Result) : Result;
}

} // namespace vyre
