// VIR0, the binary form of the Rust project vyre, in and out. docs/vir0.md describes the mapping.

#ifndef VYRE_FORMAT_VIR_H
#define VYRE_FORMAT_VIR_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

#include <optional>
#include <string>

namespace vyre {

/// Whether a file begins as VIR0 does, in binary or in the hex envelope.
bool looksLikeVir(StringRef Bytes);

/// Reads versions 4 to 6 as one kernel named `main`, and applies upstream's rules for names and
/// types. The rest is left to verify().
Expected<Module> parseVir(StringRef Bytes, StringRef FileName, Context &Ctx, Diagnostics &Diags);

/// Version 6 of a verified kernel that calls no function. Reports what VIR0 cannot hold.
Expected<std::string> writeVir(const Kernel &K, Diagnostics &Diags);
std::string toVirHex(StringRef Bytes);

/// Upstream's two hashes, as 64 hex digits.
struct VirIdentity {
  std::string Fingerprint;
  std::string CacheDigest;
};

/// Nothing where writeVir() would refuse.
std::optional<VirIdentity> virIdentityOf(const Kernel &K);

/// Inlines each `@call` that names the `@op_id`, or else the name, of one of `Callees`. Both sides
/// must be fit for writeVir(), and the result is for verify() to check.
Expected<const Kernel *> linkCalls(const Kernel *K, ArrayRef<const Kernel *> Callees, Context &Ctx,
                                   Diagnostics &Diags);

} // namespace vyre

#endif // VYRE_FORMAT_VIR_H
