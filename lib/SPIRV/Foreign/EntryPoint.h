// What one entry point of a shader is, and what it touches.

#ifndef VYRE_LIB_SPIRV_FOREIGN_ENTRYPOINT_H
#define VYRE_LIB_SPIRV_FOREIGN_ENTRYPOINT_H

#include "Shader.h"

namespace vyre::spirv {

/// A global variable that an entry point uses.
struct UsedVariable {
  const Instruction *Declared;
  bool IsRead = false;
  bool IsWritten = false;

  uint32_t id() const { return Declared->result(); }
  spv::StorageClass storage() const { return static_cast<spv::StorageClass>(Declared->operand(3)); }
};

struct ShaderEntry {
  std::string Name;
  Dim3 WorkgroupSize = {};
  std::vector<UsedVariable> Variables = {};
};

/// The named compute entry point, or else the only one.
Expected<ShaderEntry> reflectEntryPoint(const Shader &Module,
                                        const std::optional<std::string> &Name);

} // namespace vyre::spirv

#endif // VYRE_LIB_SPIRV_FOREIGN_ENTRYPOINT_H
