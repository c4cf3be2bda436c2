// From a kernel and arrays to results, along the same road as a run on any other device.

#include "vyre/Analysis/Claims.h"
#include "vyre/Interpreter/Interpreter.h"
#include "vyre/Plan/Layout.h"
#include "vyre/Runtime/Execution.h"

namespace vyre {

Expected<InterpretedKernel> layOutForInterpreter(const Kernel *K, InlineMode Inlining, Builder &B) {
  if (const std::optional<OpaqueUse> Found = findOpaqueUse(K->Body))
    return badInput("{}", Found->Message);
  const DispatchTraits Traits = dispatchTraitsOf(*K);
  const Kernel *Code = spellOutElementCount(K, Traits, B);
  VYRE_TRY(Abi Interface, layOut(*Code, Traits, interpreterTarget(), Inlining, B));
  return InterpretedKernel{Code, std::move(Interface)};
}

static Expected<Arguments> argumentsFrom(const std::map<std::string, Array> &Inputs,
                                         const Abi &Interface) {
  std::vector<NamedSource> Names;
  for (const std::string &Name : llvm::make_first_range(Inputs))
    Names.push_back({Name, {}});
  return readArguments(Interface, Names, [&](const Decl *Named, StringRef) -> Expected<Array> {
    const Array &Given = Inputs.at(Named->Name.str());
    if (Given.elementType() != Named->Ty.scalar())
      return badInput("the array holds {}; supply {}", Given.elementType(), Named->Ty.scalar());
    return Given.borrow();
  });
}

Expected<Interpretation> interpret(const Kernel *K, const std::map<std::string, Array> &Inputs,
                                   const InterpreterOptions &Options) {
  Context Ctx;
  Builder B(Ctx);
  Interpretation Outcome;
  VYRE_TRY(const InterpretedKernel Laid, layOutForInterpreter(K, InlineMode::Auto, B));
  const std::unique_ptr<Device> On = openInterpreter(Laid.Code, Options, Outcome);
  VYRE_TRY(const Arguments Given, argumentsFrom(Inputs, Laid.Interface));
  VYRE_TRY(const RunPlan Plan, planRun(Laid.Interface, Given, On->target()));
  VYRE_TRY(Execution Job, Execution::prepare(*On, {}, Plan, Given));
  VYRE_CHECK(Job.run());
  for (const PlannedBuffer &Planned : Plan.Buffers) {
    if (!Planned.Param->isResult())
      continue;
    VYRE_TRY(Array Result, Job.read(Planned.Param));
    Outcome.Results.emplace(Planned.Param->Name, std::move(Result));
  }
  return Outcome;
}

} // namespace vyre
