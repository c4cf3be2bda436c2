#include "EntryPoint.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::spirv {

static Expected<const Instruction *> findEntryPoint(const Shader &Module,
                                                    const std::optional<std::string> &Name) {
  SmallVector<StringRef> Names;
  const Instruction *Found = nullptr;
  for (const Instruction &Each : Module.instructions())
    if (Each.opcode() == spv::Op::OpEntryPoint &&
        static_cast<spv::ExecutionModel>(Each.operand(1)) == spv::ExecutionModel::GLCompute) {
      Names.push_back(Each.text(3));
      if (!Name || *Name == Each.text(3))
        Found = &Each;
    }
  if (Names.empty())
    return badInput("the module has no compute shader; compile one for the compute stage");
  if (!Found)
    return badInput("--entry: the module has no compute shader '{}'; choose {}", Name.value_or(""),
                    quotedList(Names));
  if (!Name && Names.size() > 1)
    return badInput("the module has {} compute shaders; choose {} with --entry", Names.size(),
                    quotedList(Names));
  return Found;
}

/// The built-in, which may be specialized, takes precedence over the execution mode.
static Expected<Dim3> workgroupSizeOf(const Shader &Module, uint32_t Function) {
  Dim3 Size = {};
  for (const Instruction &Each : Module.instructions()) {
    const bool IsMode =
        Each.opcode() == spv::Op::OpExecutionMode && Each.operand(1) == Function &&
        static_cast<spv::ExecutionMode>(Each.operand(2)) == spv::ExecutionMode::LocalSize;
    const bool IsBuiltIn = Module.decoration(Each.result(), spv::Decoration::BuiltIn) ==
                           static_cast<uint32_t>(spv::BuiltIn::WorkgroupSize);
    for (size_t Axis = 0; Axis < Size.size() && (IsMode || IsBuiltIn); ++Axis)
      Size[Axis] =
          IsMode ? Each.operand(3 + Axis) : Module.integer(Each.operand(3 + Axis)).value_or(0);
  }
  if (llvm::is_contained(Size, 0U))
    return badInput("the size of the workgroup is 0, or cannot be worked out; set it with -D");
  return Size;
}

/// Follows each pointer back to its variable. Qualifiers would not do: HLSL cannot say that a
/// buffer is only written, and GLSL need not say that one is only read.
static std::vector<UsedVariable> variablesUsedBy(const Shader &Module, uint32_t Function) {
  using enum spv::Op;
  const IdSet Functions = functionsReachedFrom(Function, Module.instructions());
  std::map<uint32_t, uint32_t> Roots;
  std::map<uint32_t, UsedVariable> Used;
  for (const Instruction &Each : Module.instructions()) {
    const spv::Op Opcode = Each.opcode();
    if (Each.Function == 0 && Opcode == OpVariable)
      Roots[Each.result()] = Each.result();
    if (!Functions.contains(Each.Function))
      continue;
    for (const auto [Index, Pointer] : llvm::enumerate(Each.pointers())) {
      if (!Roots.contains(Pointer))
        continue;
      const uint32_t Root = Roots[Pointer];
      UsedVariable &Use = Used.insert({Root, {&Module.definitionOf(Root)}}).first->second;
      if (llvm::is_contained({OpAccessChain, OpInBoundsAccessChain, OpCopyObject}, Opcode)) {
        Roots[Each.result()] = Root;
        continue;
      }
      Use.IsRead |=
          Opcode != OpStore && Opcode != OpAtomicStore && (Opcode != OpCopyMemory || Index == 1);
      Use.IsWritten |= !llvm::is_contained({OpLoad, OpAtomicLoad, OpArrayLength}, Opcode) &&
                       (Opcode != OpCopyMemory || Index == 0);
    }
  }
  const auto InOrder = llvm::make_second_range(Used);
  return {InOrder.begin(), InOrder.end()};
}

Expected<ShaderEntry> reflectEntryPoint(const Shader &Module,
                                        const std::optional<std::string> &Name) {
  VYRE_TRY(const Instruction *Declared, findEntryPoint(Module, Name));
  VYRE_TRY(const Dim3 Size, workgroupSizeOf(Module, Declared->operand(2)));
  return ShaderEntry{Declared->text(3).str(), Size, variablesUsedBy(Module, Declared->operand(2))};
}

} // namespace vyre::spirv
