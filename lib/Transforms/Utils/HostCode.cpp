#include "HostCode.h"

#include "vyre/Analysis/Launches.h"
#include "vyre/IR/Names.h"

#include "llvm/ADT/STLExtras.h"

#include <cassert>

namespace vyre {

void HostCode::replace(Module &M, const Kernel *K, Builder &B,
                       function_ref<void(HostCode &)> Fill) {
  HostCode Host(M, K, B.at(K->Loc));
  const SmallVector<const Decl *> Params = suppliedParameters(*K);
  Pipeline Draft = {*K};
  Draft.Params = Params;
  Draft.Body = B.block([&] {
    for (const Variable *Size : K->Sizes)
      Host.Values[Size->Name] = B.ref(Size);
    for (const Decl *Param : K->Params) {
      Host.Values[Param->Name] = B.ref(Param);
      if (const auto *Scalar = dyn_cast<Variable>(Param);
          Scalar && Scalar->Role == VariableKind::Derived)
        B.define(Scalar, Scalar->Init);
    }
    Fill(Host);
  });
  llvm::erase_if(M.Kernels, [&](const Kernel *Each) { return Each->Name == K->Name; });
  // The last pipeline is the default entry, and stays so.
  M.Pipelines.insert(M.Pipelines.begin(), B.finish(Draft));
}

StringRef HostCode::offer(StringRef Base, const Expr *Value) {
  const std::string Name = freshName(Base, [&](StringRef Tried) { return Values.contains(Tried); });
  return Values.try_emplace(Name, Value).first->first();
}

const Buffer *HostCode::temp(StringRef Base, Type Element, ArrayRef<const Expr *> Shape) {
  const StringRef Name = offer(Base, nullptr);
  const Buffer *Declared = B.declare(Buffer(Name, Element, BufferKind::Temp, Shape, B.loc()));
  B.allocate(Declared);
  Values[Name] = B.ref(Declared);
  return Declared;
}

void HostCode::launch(StringRef Suffix, const Kernel *Part) {
  const std::string Name = freshName(compose("{}.{}", Original->Name, Suffix),
                                     [&](StringRef Tried) { return M.find(Tried); });
  Kernel Draft = *Part;
  Draft.Name = Name;
  M.Kernels.push_back(B.finish(Draft));

  LaunchArguments Given;
  for (const Decl *Param : suppliedParameters(*Part))
    Given[Param] = Values.at(Param->Name);
  for (const Variable *Size : Part->Sizes)
    Given[Size] = Values.at(Size->Name);
  appendLaunch(*M.Kernels.back(), Given, B.at(Original->Loc));
}

static void appendChoice(ArrayRef<Variant> Variants, HostCode &Host, Builder &B) {
  const Variant &First = Variants.front();
  assert((Variants.size() == 1) == !First.Condition && "only the last variant has no condition");
  if (!First.Condition)
    return Host.launch(First.Name, First.Code);
  const Expr *Holds = B.exactOnce("is_" + First.Name, First.Condition);
  const Block Then = B.block([&] { Host.launch(First.Name, First.Code); });
  B.ifElse(Holds, Then, B.block([&] { appendChoice(Variants.drop_front(), Host, B); }));
}

void specialize(Module &M, const Kernel *K, ArrayRef<Variant> Variants, Builder &B) {
  HostCode::replace(M, K, B, [&](HostCode &Host) { appendChoice(Variants, Host, B); });
}

Module specializeKernels(const Module &M, VariantsPass *Pass, PassContext &Context) {
  Module Result = M;
  for (const Kernel *K : M.Kernels) {
    if (Context.Diags.errorCount() > 0 || isLaunchedIndirectly(*K))
      continue;
    Context.B.at(K->Loc);
    const std::vector<Variant> Variants = Pass(K, Context);
    if (Variants.size() > 1 && Context.MayAddLaunches)
      specialize(Result, K, Variants, Context.B);
    else if (!Variants.empty())
      *llvm::find(Result.Kernels, K) = Variants.back().Code;
  }
  return inlinePipelines(Result, Context);
}

const Kernel *withParameters(const Kernel *K, ArrayRef<const Decl *> Added, Block Body,
                             Builder &B) {
  SmallVector<const Decl *> Params(K->Params);
  llvm::append_range(Params, Added);
  Kernel Draft = *K;
  Draft.Params = Params;
  Draft.Body = Body;
  return B.finish(Draft);
}

} // namespace vyre
