// From SPIR-V capabilities to Vulkan features, as the appendix "Vulkan Environment for SPIR-V" of
// the specification lists them.

#include "../NewerSpirv.h"
#include "Shader.h"

#include "llvm/ADT/STLExtras.h"

namespace vyre::spirv {

/// `nullopt` for a capability that needs a feature which we do not enable.
static std::optional<SmallVector<Feature, 1>> featuresFor(spv::Capability Declared) {
  using enum spv::Capability;
  using Features = SmallVector<Feature, 1>;
  if (Declared == CooperativeMatrixCapability)
    return Features{Feature::CooperativeMatrix};
  // clang-format off
  switch (Declared) {
  case Shader: case Matrix:
  case GroupNonUniform: case GroupNonUniformVote: return Features{};
  case Int8:                                      return Features{Feature::Int8};
  case Int16:                                     return Features{Feature::Int16};
  case Int64:                                     return Features{Feature::Int64};
  case Float16:                                   return Features{Feature::Float16};
  case Float64:                                   return Features{Feature::Float64};
  case StorageBuffer8BitAccess:                   return Features{Feature::Storage8};
  case StorageBuffer16BitAccess:                  return Features{Feature::Storage16};
  case Int64Atomics:                              return Features{Feature::BufferInt64Atomics};
  case AtomicFloat32AddEXT:                       return Features{Feature::BufferFloat32AtomicAdd};
  case VulkanMemoryModel:
  case VulkanMemoryModelDeviceScope:              return Features{Feature::MemoryModel};
  case GroupNonUniformArithmetic:
  case GroupNonUniformClustered:                  return Features{Feature::SubgroupArithmetic};
  case GroupNonUniformBallot:                     return Features{Feature::SubgroupBallot};
  case GroupNonUniformShuffle:
  case GroupNonUniformShuffleRelative:
  case GroupNonUniformQuad:                       return Features{Feature::SubgroupShuffle};
  case SignedZeroInfNanPreserve:                  return Features{Feature::PreserveSpecials32};
  case RoundingModeRTE:                           return Features{Feature::RoundToEven32};
  default:                                        return std::nullopt;
  }
  // clang-format on
}

/// Only the disassembler knows the names.
static std::string spellCapability(const Instruction &Declaration) {
  SpirvWords Alone = {spv::MagicNumber, 0x10000, 0, 1, 0};
  llvm::append_range(Alone, Declaration.Words);
  const std::string Text = llvm::expectedToStdOptional(disassembleSpirv(Alone)).value_or("");
  return StringRef(Text).rtrim().rsplit(' ').second.str();
}

Expected<FeatureSet> featuresOf(const Shader &Module) {
  FeatureSet Needed;
  for (const Instruction &Each : Module.instructions()) {
    if (Each.opcode() != spv::Op::OpCapability)
      continue;
    const auto Features = featuresFor(static_cast<spv::Capability>(Each.operand(1)));
    if (!Features)
      return cannotRun("the shader declares the capability {}, which vyre enables on no device; "
                       "compile it without",
                       spellCapability(Each));
    for (const Feature Id : *Features)
      Needed.insert(Id);
  }
  return Needed;
}

} // namespace vyre::spirv
