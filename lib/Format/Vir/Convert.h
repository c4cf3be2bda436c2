// Between a VIR0 program and a kernel.

#ifndef VYRE_LIB_FORMAT_VIR_CONVERT_H
#define VYRE_LIB_FORMAT_VIR_CONVERT_H

#include "Wire.h"

#include "vyre/IR/Builder.h"

#include <optional>
#include <string>

namespace vyre::vir {

/// The notes that only the reader and the writer know. Operators.def has more, and so has
/// VirNote.h.
inline constexpr StringRef ImportedNote = "imported";
/// On a variable, followed by the name that it shares with a buffer in the file.
inline constexpr StringRef NamedNote = "named ";
/// On what stands for a Cast to or from a vector, or to a type that we lack.
inline constexpr StringRef CastNote = "cast";
/// On an opaque node, whose kind is this word, a space and the id of the operator.
inline constexpr StringRef ExtensionNote = "extension";

/// Null after a refusal.
const Kernel *importProgram(const Program &P, StringRef Name, Context &Ctx, Refusal &Why);

enum class Spelling : uint8_t {
  /// Node for node, as the notes say. Only reading the result back shows whether they were right.
  AsNoted,
  /// With whatever casts and guards keep the meaning.
  Explicit,
};

/// A refusal continues "VIR0 cannot hold ". Upstream's rules for types are not checked.
Program exportKernel(const Kernel &K, Spelling How, Context &Ctx, Refusal &Why);

/// One declaration for each entry, in their order. Shared and Local ones are for the body.
std::vector<const Buffer *> importBuffers(const Program &P, Builder &B, Refusal &Why);

struct ExportedBuffer {
  /// A buffer, or a scalar, which becomes a Push buffer of one element.
  const Decl *Source;
  BufferEntry Entry;
};

std::vector<ExportedBuffer> exportBuffers(const Kernel &K, Context &Ctx, Refusal &Why);

} // namespace vyre::vir

#endif // VYRE_LIB_FORMAT_VIR_CONVERT_H
