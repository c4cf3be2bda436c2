// Cuts a module down to one entry point.

#include "Instruction.h"

#include "vyre/SPIRV/Spirv.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre {

using spirv::Instruction;

/// NVIDIA's driver charges an entry point for all Shared memory of its module, and old validation
/// layers hold its layout against all push constants.
static bool burdensOthers(const Instruction &Global) {
  const auto Where = static_cast<spv::StorageClass>(Global.operand(3));
  return Global.opcode() == spv::Op::OpVariable &&
         (Where == spv::StorageClass::Workgroup || Where == spv::StorageClass::PushConstant);
}

/// The id without which an instruction has no place in the module.
static uint32_t subjectOf(const Instruction &Each) {
  using enum spv::Op;
  if (Each.Function != 0)
    return Each.Function;
  if (Each.opcode() == OpEntryPoint || Each.opcode() == OpVariable)
    return Each.operand(2);
  return llvm::is_contained({OpExecutionMode, OpExecutionModeId, OpName, OpDecorate, OpDecorateId,
                             OpDecorateString},
                            Each.opcode())
             ? Each.operand(1)
             : 0;
}

SpirvWords isolateEntryPoint(ArrayRef<uint32_t> Module, StringRef Name) {
  const std::vector<Instruction> Instructions = spirv::instructionsOf(Module);
  spirv::IdSet Functions, Reached, Dropped;
  for (const Instruction &Each : Instructions)
    if (Each.opcode() == spv::Op::OpEntryPoint && Each.text(3) == Name &&
        static_cast<spv::ExecutionModel>(Each.operand(1)) == spv::ExecutionModel::GLCompute) {
      Functions = spirv::functionsReachedFrom(Each.operand(2), Instructions);
      const ArrayRef<uint32_t> Interface = Each.operandsFrom(3 + Name.size() / 4 + 1);
      Reached.insert(Interface.begin(), Interface.end());
    }

  // Debug information names variables from outside any function.
  for (const Instruction &Each : Instructions)
    if (Each.Function == 0 || Functions.contains(Each.Function))
      Reached.insert(Each.pointers().begin(), Each.pointers().end());
  for (const Instruction &Each : Instructions)
    if (Each.Function != 0 ? !Functions.contains(Each.Function) && Each.result() != 0
                           : burdensOthers(Each) && !Reached.contains(Each.result()))
      Dropped.insert(Each.result());

  SpirvWords Kept = Module.take_front(spirv::HeaderWords);
  for (const Instruction &Each : Instructions)
    if (!Dropped.contains(subjectOf(Each)))
      llvm::append_range(Kept, Each.Words);
  return Kept;
}

} // namespace vyre
