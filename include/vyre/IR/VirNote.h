// A node, a buffer or a kernel that came from VIR0 may carry a note, `@vir(...)`, on how the file
// spelt it. No note changes a value, and a node that a pass rebuilds loses its note.

#ifndef VYRE_IR_VIRNOTE_H
#define VYRE_IR_VIRNOTE_H

#include "vyre/Support/LLVM.h"

/// The notes that matter outside the reader and the writer. docs/vir0.md lists them all.
namespace vyre::notes {

/// The file leaves this node out, and has its first operand in its place.
inline constexpr StringRef Implicit = "implicit";
/// The file leaves out this node and all below it.
inline constexpr StringRef Repeated = "repeated";
/// The file has an Opaque expression, which is how it holds a 64-bit literal.
inline constexpr StringRef Opaque = "opaque";

} // namespace vyre::notes

#endif // VYRE_IR_VIRNOTE_H
