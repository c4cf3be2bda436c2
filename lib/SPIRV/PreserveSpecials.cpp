// Adds the execution mode that keeps NaNs, infinities and signed zeros to a finished module.

#include "Instruction.h"

#include "vyre/SPIRV/Spirv.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

using spirv::Instruction;

SpirvWords withSpecialsPreserved(ArrayRef<uint32_t> Module, const Target &Device) {
  using enum spv::Op;
  constexpr spv::Capability Needed = spv::Capability::SignedZeroInfNanPreserve;
  const std::vector<Instruction> Instructions = spirv::instructionsOf(Module);
  std::set<uint32_t> Widths;
  for (const Instruction &Each : Instructions) {
    if (Each.opcode() == OpCapability && static_cast<spv::Capability>(Each.operand(1)) == Needed)
      return Module;
    if (Each.opcode() != OpTypeFloat)
      continue;
    const uint32_t Bits = Each.operand(2);
    if (Device.has(Bits == 16   ? Feature::PreserveSpecials16
                   : Bits == 32 ? Feature::PreserveSpecials32
                                : Feature::PreserveSpecials64))
      Widths.insert(Bits);
  }
  if (Widths.empty())
    return Module;

  spirv::Section Result{Module.take_front(spirv::HeaderWords)}, Modes;
  bool IsDeclared = false;
  for (const Instruction &Each : Instructions) {
    // The capabilities come first and the extensions next, and the modes follow the entry points.
    if (Each.opcode() != OpCapability && !std::exchange(IsDeclared, true)) {
      Result.add(OpCapability, {Needed});
      Result.add(OpExtension, {StringRef("SPV_KHR_float_controls")});
    }
    if (Each.opcode() == OpEntryPoint)
      for (const uint32_t Bits : Widths)
        Modes.add(OpExecutionMode,
                  {Each.operand(2), spv::ExecutionMode::SignedZeroInfNanPreserve, Bits});
    else
      Result.append(std::exchange(Modes, {}));
    llvm::append_range(Result.Words, Each.Words);
  }
  return std::move(Result.Words);
}

} // namespace vyre
