#include "BodyEmitter.h"

#include "vyre/SPIRV/Spirv.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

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
    Module.require(FeatureFor(T));
    Module.ExecutionModes.add(spv::Op::OpExecutionMode, {Function, Mode, T.bits()});
  }
}

Expected<SpirvWords> emitSpirv(const Kernel &K, Abi &Interface, const Target &Device,
                               Diagnostics &Diags) {
  const auto &Launch = std::get<LaunchStep>(Interface.Steps.back());
  const EntryPoint &Entry = Interface.EntryPoints[Launch.Entry];
  ModuleWriter Module;
  KernelState State(Module, K, Entry, Launch, Device);
  const Id Function = BodyEmitter(State).emitKernel();
  Module.ExecutionModes.add(spv::Op::OpExecutionMode, {Function, spv::ExecutionMode::LocalSize,
                                                       ArrayRef<uint32_t>(Entry.WorkgroupSize)});
  setFloatMode(Module, Function, spv::ExecutionMode::SignedZeroInfNanPreserve,
               Feature::PreserveSpecials16, Device);
  setFloatMode(Module, Function, spv::ExecutionMode::RoundingModeRTE, Feature::RoundToEven16,
               Device);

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

  std::string Embedded;
  llvm::raw_string_ostream OS(Embedded);
  printAbi(OS, Interface, /*Compact=*/true);
  return Module.finish(Function, Entry.Name, StringRef(Embedded).rtrim('\n'));
}

} // namespace vyre
