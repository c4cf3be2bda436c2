// Encodes a lowered kernel as SPIR-V, and reads such modules back.

#ifndef VYRE_SPIRV_SPIRV_H
#define VYRE_SPIRV_SPIRV_H

#include "vyre/ABI/Abi.h"
#include "vyre/Support/Diagnostics.h"

#include <cstdint>
#include <string>
#include <vector>

namespace vyre {

using SpirvWords = std::vector<uint32_t>;

/// Encodes the lowered kernel of each entry point, as `Interface` lays it out. Adds the
/// features that the code needs to the ABI, and embeds the ABI. A feature that the target lacks is
/// reported at the first place that needs it. `MarksLines` adds `OpLine`.
Expected<SpirvWords> emitSpirv(ArrayRef<const Kernel *> Kernels, Abi &Interface,
                               const Target &Device, Diagnostics &Diags, bool MarksLines = false);

bool looksLikeSpirv(StringRef Bytes);
Expected<SpirvWords> readSpirv(StringRef Bytes);

/// Whether a module uses what the SPIRV-Tools of this build predate.
bool needsNewerTools(ArrayRef<uint32_t> Words);

/// By the rules of Vulkan 1.2. A module that needsNewerTools() passes unseen.
Error validateSpirv(ArrayRef<uint32_t> Words);
Expected<std::string> disassembleSpirv(ArrayRef<uint32_t> Words);

/// A module without its other entry points. Some drivers give each entry point the Shared
/// memory of all, which slows it down, or faults past the limit.
SpirvWords isolateEntryPoint(ArrayRef<uint32_t> Module, StringRef Name);

/// A module that asks the driver to keep NaNs, infinities and signed zeros, as far as the device
/// can. One for the portable target cannot ask, and hides only the simplifications that we know.
SpirvWords withSpecialsPreserved(ArrayRef<uint32_t> Module, const Target &Device);

bool embedsAbi(ArrayRef<uint32_t> Words);
/// The ABI that a valid module embeds.
Expected<Abi> recoverAbi(ArrayRef<uint32_t> Words, Context &Ctx);

} // namespace vyre

#endif // VYRE_SPIRV_SPIRV_H
