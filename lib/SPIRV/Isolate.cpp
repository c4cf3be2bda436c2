// Cuts a module down to one entry point.

#include "ModuleWriter.h"

#include "vyre/SPIRV/Spirv.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace vyre {
namespace {

struct Encoded {
  ArrayRef<uint32_t> Words;
  /// The function around it, or 0.
  uint32_t Function;

  spv::Op opcode() const { return static_cast<spv::Op>(Words[0] & spv::OpCodeMask); }
  /// Counts from 1, and gives 0 past the end.
  uint32_t operand(size_t Index) const { return Index < Words.size() ? Words[Index] : 0; }
};

/// NVIDIA's driver charges an entry point for all Shared memory of its module, and old validation
/// layers hold its layout against all push constants.
bool burdensOthers(spv::StorageClass Where) {
  return Where == spv::StorageClass::Workgroup || Where == spv::StorageClass::PushConstant;
}

} // namespace

SpirvWords isolateEntryPoint(ArrayRef<uint32_t> Module, StringRef Name) {
  constexpr size_t Header = 5;
  std::vector<Encoded> Instructions;
  llvm::DenseSet<uint64_t> Functions, Reached, Dropped;
  uint32_t Inside = 0;
  for (ArrayRef<uint32_t> Rest = Module.drop_front(Header); !Rest.empty();) {
    Encoded Next{Rest.take_front(std::max(Rest[0] >> spv::WordCountShift, 1U)), 0};
    Rest = Rest.drop_front(Next.Words.size());
    Next.Function = Inside = Next.opcode() == spv::Op::OpFunction ? Next.operand(2) : Inside;
    if (Next.opcode() == spv::Op::OpEntryPoint &&
        spirv::stringIn(Next.Words.drop_front(3)) == Name) {
      Functions.insert(Next.operand(2));
      const ArrayRef<uint32_t> Interface = Next.Words.drop_front(3 + Name.size() / 4 + 1);
      Reached.insert(Interface.begin(), Interface.end());
    }
    Instructions.push_back(Next);
  }

  // A function stands before its callers, and code reaches Shared memory through access chains.
  for (const Encoded &Each : llvm::reverse(Instructions)) {
    const spv::Op Opcode = Each.opcode();
    if (Functions.contains(Each.Function)) {
      if (Opcode == spv::Op::OpFunctionCall || Opcode == spv::Op::OpAccessChain)
        (Opcode == spv::Op::OpFunctionCall ? Functions : Reached).insert(Each.operand(3));
    } else if (Each.Function != 0) {
      bool HasResult = false, HasType = false;
      spv::HasResultAndType(Opcode, &HasResult, &HasType);
      if (HasResult)
        Dropped.insert(Each.operand(HasType ? 2 : 1));
    } else if (Opcode == spv::Op::OpVariable && !Reached.contains(Each.operand(2)) &&
               burdensOthers(static_cast<spv::StorageClass>(Each.operand(3)))) {
      Dropped.insert(Each.operand(2));
    }
  }

  const auto SubjectOf = [](const Encoded &Each) -> uint32_t {
    const spv::Op Opcode = Each.opcode();
    if (Opcode == spv::Op::OpEntryPoint || Opcode == spv::Op::OpVariable)
      return Each.operand(2);
    return llvm::is_contained({spv::Op::OpExecutionMode, spv::Op::OpName, spv::Op::OpDecorate},
                              Opcode)
               ? Each.operand(1)
               : 0;
  };
  SpirvWords Kept(Module.begin(), Module.begin() + Header);
  for (const Encoded &Each : Instructions)
    if (!Dropped.contains(Each.Function != 0 ? Each.Function : SubjectOf(Each)))
      llvm::append_range(Kept, Each.Words);
  return Kept;
}

} // namespace vyre
