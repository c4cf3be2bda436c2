#include "BodyEmitter.h"

#include "vyre/ABI/Requirements.h"
#include "vyre/IR/Walk.h"
#include "vyre/SPIRV/Spirv.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <deque>

namespace vyre {

using namespace spirv;

/// Asks for IEEE behaviour at each width where the target can promise it. Some devices want one
/// mode for all widths, so a mode is set for all that the code uses, or for none.
static void setFloatMode(ModuleWriter &Module, Id Function, spv::ExecutionMode Mode,
                         Feature For16Bits, const Target &Device) {
  const auto FeatureFor = [&](Type T) {
    return static_cast<Feature>(static_cast<unsigned>(For16Bits) + T.bits() / 32);
  };
  if (!llvm::all_of(Module.floatTypes(), [&](Type T) { return Device.has(FeatureFor(T)); }))
    return;
  for (const Type T : Module.floatTypes()) {
    if (FeatureFor(T) == Feature::RoundToEven32 && Device.has(Feature::FastReciprocal))
      continue;
    Module.require(FeatureFor(T));
    Module.ExecutionModes.add(spv::Op::OpExecutionMode, {Function, Mode, T.bits()});
  }
}

/// A module must have an entry point, even for a pipeline that launches nothing.
static void addIdleEntryPoint(ModuleWriter &Module) {
  const Id Void = Module.type(Type::Void);
  const Id Function = Module.newId();
  Module.Functions.add(spv::Op::OpFunction, {Void, Function, spv::FunctionControlMask::MaskNone,
                                             Module.internType(spv::Op::OpTypeFunction, {Void})});
  Module.Functions.add(spv::Op::OpLabel, {Module.newId()});
  Module.Functions.add(spv::Op::OpReturn);
  Module.Functions.add(spv::Op::OpFunctionEnd);
  Module.addEntryPoint(Function, "idle");
  Module.ExecutionModes.add(spv::Op::OpExecutionMode,
                            {Function, spv::ExecutionMode::LocalSize, 1, 1, 1});
}

/// Past 80 levels lavapipe silently gives wrong results. The margin is for what a driver adds.
static Error checkNesting(const Kernel &K, const Target &Device) {
  constexpr unsigned MostLevels = 64;
  const unsigned Levels = Device.mayBeLavapipe() ? nestingOf(K.Body) : 0;
  if (Levels <= MostLevels)
    return Error::success();
  return cannotRun(
      "kernel '{}' has {} levels of control flow, past the limit of {} on '{}'; each 'if', loop "
      "and earlier 'continue' is one, so use fewer, or choose another device",
      K.Name, Levels, MostLevels, Device.Name);
}

static void addMatrixShapes(const Kernel &K, std::vector<MatrixShape> &Shapes) {
  forEachStmt(K.Body, [&](const Stmt *S) {
    if (!asIntrinsic(S, Intrinsic::MatrixMultiplyAdd))
      return;
    const Buffer *Sum = asBuffer(S->operand(0));
    const Buffer *Left = asBuffer(S->operand(1));
    const auto Extent = [](const Expr *E) { return static_cast<uint32_t>(*asInteger(E)); };
    const MatrixShape Shape = {Extent(Sum->Shape[0]), Extent(Sum->Shape[1]), Extent(Left->Shape[1]),
                               Left->Ty, Sum->Ty};
    if (!llvm::is_contained(Shapes, Shape))
      Shapes.push_back(Shape);
  });
}

Expected<SpirvWords> emitSpirv(ArrayRef<const Kernel *> Kernels, Abi &Interface,
                               const Target &Device, Diagnostics &Diags, bool MarksLines) {
  ModuleWriter Module;
  Module.Files = MarksLines ? &Diags.sources() : nullptr;
  // One kernel may need a memory model, which all of them then have.
  std::deque<KernelState> States;
  for (auto [K, Entry] : llvm::zip_equal(Kernels, Interface.EntryPoints)) {
    VYRE_CHECK(checkNesting(*K, Device));
    States.emplace_back(Module, *K, Entry, Device);
  }
  SmallVector<Id> Functions;
  for (KernelState &State : States) {
    Module.At = State.K.Loc;
    Functions.push_back(BodyEmitter(State).emitKernel());
    Module.addEntryPoint(Functions.back(), State.Entry.Name);
    Module.ExecutionModes.add(spv::Op::OpExecutionMode,
                              {Functions.back(), spv::ExecutionMode::LocalSize,
                               ArrayRef<uint32_t>(State.Entry.WorkgroupSize)});
  }
  if (Functions.empty())
    addIdleEntryPoint(Module);
  for (const Id Function : Functions) {
    setFloatMode(Module, Function, spv::ExecutionMode::SignedZeroInfNanPreserve,
                 Feature::PreserveSpecials16, Device);
    setFloatMode(Module, Function, spv::ExecutionMode::RoundingModeRTE, Feature::RoundToEven16,
                 Device);
  }

  for (const auto &[Needed, Loc] : Module.features()) {
    Interface.Features.insert(Needed);
    if (!Device.isPortable() && !Device.has(Needed))
      Diags
          .error(Loc, "this needs the feature {}, which device '{}' lacks", spelling(Needed),
                 Device.Name)
          .fix("do without it, or choose another device");
  }
  if (Diags.errorCount() > 0)
    return diagnosed(ExitCode::CannotRun);
  for (const Kernel *K : Kernels)
    addMatrixShapes(*K, Interface.MatrixShapes);
  VYRE_CHECK(checkRequirements(Interface, Device));
  VYRE_CHECK(Module.checkSize());

  std::string Embedded;
  llvm::raw_string_ostream OS(Embedded);
  printAbi(OS, Interface, /*Compact=*/true);
  return Module.finish(StringRef(Embedded).rtrim('\n'));
}

} // namespace vyre
