#include "vyre/Tools/Compile.h"

#include "vyre/IR/Rewriter.h"
#include "vyre/Plan/Layout.h"
#include "vyre/Plan/Requirements.h"
#include "vyre/Transforms/Passes.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

static Error needsProgram(StringRef Option) {
  return badInput(
      "{} needs the program, and this is a SPIR-V module; give the file that it was made from",
      Option);
}

static Expected<Executable> readCompiled(StringRef Bytes, const ProgramOptions &Options,
                                         Context &Ctx) {
  if (!Options.Definitions.empty() || !Options.Grid.empty())
    return needsProgram(Options.Grid.empty() ? "-D" : "--grid");
  VYRE_TRY(SpirvWords Words, readSpirv(Bytes));
  VYRE_CHECK(validateSpirv(Words));
  VYRE_TRY(Abi Interface, recoverAbi(Words, Ctx));
  if (Options.Entry && Options.Entry != Interface.Name)
    return badInput("the module holds only '{}'; leave out --entry", Interface.Name);
  return Executable{std::move(Interface), std::move(Words)};
}

Expected<Entry> readEntry(ProgramOptions &Options, Workspace &Work) {
  VYRE_TRY(const InputFile Input, readInput(Options.Input, Work));
  if (looksLikeSpirv(Input.Bytes)) {
    Expected<Executable> Compiled = readCompiled(Input.Bytes, Options, Work.Ctx);
    if (!Compiled)
      return withContext(Input.Name, Compiled.takeError());
    return std::move(*Compiled);
  }
  VYRE_TRY(const Module M, readProgram(Input, Options, Work));
  VYRE_CHECK(checkDefinitionsUsed(Options));
  Expected<Module> Selected = selectEntry(M, Options.Entry);
  if (!Selected)
    return withContext(Input.Name, Selected.takeError());
  return std::move(*Selected);
}

/// Zeroing is always safe, so a claim that a buffer needs none is simply not believed.
static const Kernel *distrustOverwritten(const Kernel *K, Builder &B) {
  struct Distruster : Rewriter {
    using Rewriter::Rewriter;
    void rewriteStmt(const Stmt *S) override {
      if (const auto *Declare = dyn_cast<DeclareStmt>(S);
          Declare && Declare->buffer()->IsOverwritten) {
        Buffer Draft = *Declare->buffer();
        Draft.IsOverwritten = false;
        replace(Declare->buffer(), B.declare(Draft));
      }
      rewriteChildren(S);
    }
  };
  K = Distruster(B).rewrite(K);
  const auto IsOverwritten = [](const Decl *Param) {
    return isa<Buffer>(Param) && cast<Buffer>(Param)->IsOverwritten;
  };
  if (llvm::none_of(K->Params, IsOverwritten))
    return K;
  return editBuffers(K, B, [](const Buffer *, Buffer &Draft) { Draft.IsOverwritten = false; });
}

static void warnOfShapelessResults(const Kernel &K, Diagnostics &Diags) {
  const SmallVector<BoundBuffer> Bindings = bindingsOf(K);
  if (!Bindings.empty() &&
      llvm::all_of(Bindings, [](const BoundBuffer &Bound) { return Bound.Target->lacksShape(); }))
    Diags
        .warning(Bindings[0].Target->Loc,
                 "no other buffer gives '{}' a length, so it has at most one element",
                 Bindings[0].Target->Name)
        .fix("give it a shape, as in '{}[n]'", Bindings[0].Target->Ty);
}

Expected<Executable> compile(Entry Read, const Target &Device, const ProgramOptions &Options,
                             Workspace &Work) {
  if (auto *Compiled = std::get_if<Executable>(&Read))
    return std::move(*Compiled);
  auto &M = std::get<Module>(Read);
  Builder B(Work.Ctx);
  PassContext Context{B, Work.Diags, Device};
  warnOfShapelessResults(*M.Kernels[0], Work.Diags);
  const DispatchTraits AsWritten = dispatchTraitsOf(*M.Kernels[0]);
  if (!Options.AllowUnchecked)
    M.Kernels[0] = distrustOverwritten(inlineFunctions(M, Context).Kernels[0], B);

  VYRE_CHECK(PassManager(Context).run(compilerPipeline(Options.Tune), M, /*VerifyEach=*/false));
  const Kernel &Lowered = *M.Kernels[0];
  VYRE_TRY(Abi Interface, layOut(Lowered, AsWritten, Device, Options.Inlining, B));
  VYRE_CHECK(checkRequirements(Interface, Device));
  VYRE_TRY(SpirvWords Words, emitSpirv(Lowered, Interface, Device, Work.Diags));
  VYRE_CHECK(validateSpirv(Words));
  return Executable{std::move(Interface), std::move(Words)};
}

Expected<const Kernel *> kernelOf(const Entry &Read, StringRef Option) {
  if (const auto *M = std::get_if<Module>(&Read))
    return M->Kernels[0];
  return needsProgram(Option);
}

Expected<InterpretedKernel> prepareToInterpret(const Entry &Read, const ProgramOptions &Options,
                                               Workspace &Work) {
  VYRE_TRY(const Kernel *K, kernelOf(Read, "--device=interp"));
  warnOfShapelessResults(*K, Work.Diags);
  Builder B(Work.Ctx);
  return layOutForInterpreter(K, Options.Inlining, B);
}

} // namespace vyre
