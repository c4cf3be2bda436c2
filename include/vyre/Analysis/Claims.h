// What a kernel says of its buffers with attributes, and the nodes that it leaves opaque.

#ifndef VYRE_ANALYSIS_CLAIMS_H
#define VYRE_ANALYSIS_CLAIMS_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

#include <optional>
#include <string>

namespace vyre {

/// Reports the attributes that do not suit a buffer's kind or its constant length.
void verifyAttributes(const Buffer *Declared, Diagnostics &Diags);

struct BrokenLinearType {
  const Buffer *Declared;
  uint64_t Mentions;
};

/// The buffers that a routine mentions more or less often than their linear types allow.
SmallVector<BrokenLinearType> brokenLinearTypes(const Routine &R);

struct OpaqueUse {
  Location Loc;
  /// "cause; fix".
  std::string Message;
};

/// The first node that nothing can run, in a body or in the functions that it calls.
std::optional<OpaqueUse> findOpaqueUse(Block Body);

} // namespace vyre

#endif // VYRE_ANALYSIS_CLAIMS_H
