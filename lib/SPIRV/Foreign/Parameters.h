// The blocks of a shader, as the parameters by which a caller fills them.

#ifndef VYRE_LIB_SPIRV_FOREIGN_PARAMETERS_H
#define VYRE_LIB_SPIRV_FOREIGN_PARAMETERS_H

#include "EntryPoint.h"

namespace vyre::spirv {

/// A member of push constants or of a uniform block: one number, or several of one type.
struct ConstantMember {
  std::string Name;
  Type Ty;
  /// Of each number in the block.
  std::vector<uint32_t> Offsets;
};

struct ShaderBlock {
  enum class Kind : uint8_t { Storage, Uniform, Push };

  Kind Is;
  /// The first of those that share its binding, with the uses of all.
  UsedVariable Variable;
  Contents Holds;
  /// The others alias the first.
  SmallVector<uint32_t, 1> Ids;
  std::string Name = {};
  /// Empty where the caller gives the block as one buffer.
  std::vector<ConstantMember> Members = {};
};

/// In the order of their slots, with the push constants last. Every name is unique.
Expected<std::vector<ShaderBlock>> blocksOf(const Shader &Module, const ShaderEntry &Entry,
                                            ArrayRef<std::string> Supplied);

} // namespace vyre::spirv

#endif // VYRE_LIB_SPIRV_FOREIGN_PARAMETERS_H
