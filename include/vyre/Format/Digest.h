// A short name for the structure of a kernel.

#ifndef VYRE_FORMAT_DIGEST_H
#define VYRE_FORMAT_DIGEST_H

#include "vyre/IR/Module.h"

#include <string>

namespace vyre {

/// BLAKE3-256 of canonicalForm(), as 64 hex digits. Structurally equal kernels share it.
std::string digest(const Kernel &K);

} // namespace vyre

#endif // VYRE_FORMAT_DIGEST_H
