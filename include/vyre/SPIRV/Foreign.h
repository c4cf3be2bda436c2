// Compute shaders from other compilers, which embed no ABI. Reflection gives them one.

#ifndef VYRE_SPIRV_FOREIGN_H
#define VYRE_SPIRV_FOREIGN_H

#include "vyre/Format/Text.h"
#include "vyre/SPIRV/Spirv.h"

namespace vyre {

struct ShaderRequest {
  std::optional<std::string> Entry;
  /// In invocations.
  ArrayRef<uint32_t> Grid;
  /// Specialization constants, by name or by id.
  ArrayRef<Definition> Constants;
  /// The names that the caller gives data under. A binding has several, and takes the one in use.
  /// The empty name stands for an archive, which may have any.
  ArrayRef<std::string> Supplied;
};

/// The ABI of one dispatch of a valid module. Sets the specialization constants in `Words`, and
/// moves its bindings to where the ABI has them.
Expected<Abi> adoptShader(SpirvWords &Words, const ShaderRequest &Request, Context &Ctx);

} // namespace vyre

#endif // VYRE_SPIRV_FOREIGN_H
