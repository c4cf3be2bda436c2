#include "Instruction.h"

#include <algorithm>
#include <map>

namespace vyre::spirv {

uint32_t Instruction::result() const {
  bool HasResult = false, HasType = false;
  spv::HasResultAndType(opcode(), &HasResult, &HasType);
  return HasResult ? operand(HasType ? 2 : 1) : 0;
}

ArrayRef<uint32_t> Instruction::pointers() const {
  using enum spv::Op;
  const spv::Op Opcode = opcode();
  switch (Opcode) {
  case OpStore:
  case OpAtomicStore:
    return operandsFrom(1).take_front(1);
  case OpCopyMemory:
    return operandsFrom(1).take_front(2);
  case OpFunctionCall:
    return operandsFrom(4);
  case OpExtInst:
    return operandsFrom(5);
  case OpLoad:
  case OpAccessChain:
  case OpInBoundsAccessChain:
  case OpArrayLength:
  case OpCopyObject:
  case OpAtomicFAddEXT:
    return operandsFrom(3).take_front(1);
  default:
    return operandsFrom(3).take_front(Opcode >= OpAtomicLoad && Opcode <= OpAtomicXor ? 1 : 0);
  }
}

std::vector<Instruction> instructionsOf(ArrayRef<uint32_t> Module) {
  std::vector<Instruction> All;
  uint32_t Inside = 0;
  for (ArrayRef<uint32_t> Rest = Module.drop_front(HeaderWords); !Rest.empty();) {
    Instruction Next{Rest.take_front(std::max(Rest[0] >> spv::WordCountShift, 1U)), Inside};
    Rest = Rest.drop_front(Next.Words.size());
    if (Next.opcode() == spv::Op::OpFunction)
      Next.Function = Inside = Next.operand(2);
    else if (Next.opcode() == spv::Op::OpFunctionEnd)
      Inside = 0;
    All.push_back(Next);
  }
  return All;
}

IdSet functionsReachedFrom(uint32_t Root, ArrayRef<Instruction> Module) {
  std::map<uint32_t, std::vector<uint32_t>> Callees;
  for (const Instruction &Each : Module)
    if (Each.opcode() == spv::Op::OpFunctionCall)
      Callees[Each.Function].push_back(Each.operand(3));
  IdSet Reached = {Root};
  for (SmallVector<uint32_t> Pending = {Root}; !Pending.empty();)
    for (const uint32_t Callee : Callees[Pending.pop_back_val()])
      if (Reached.insert(Callee).second)
        Pending.push_back(Callee);
  return Reached;
}

} // namespace vyre::spirv
