// Lays out the bindings and the parameter block of a lowered kernel, and the steps that launch it.

#ifndef VYRE_PLAN_LAYOUT_H
#define VYRE_PLAN_LAYOUT_H

#include "vyre/Plan/Abi.h"
#include "vyre/Plan/Dispatch.h"
#include "vyre/Plan/ElementCount.h"

namespace vyre {

/// The most `local` memory of one invocation. Drivers keep it on a stack, and crash past its end.
inline constexpr uint64_t MaxLocalBytes = 64 << 10;

/// What the parameter block holds: the sizes, then the parameters that take no binding.
std::vector<const Decl *> fieldsOf(const Kernel &K);

/// The kernel has a grid, a workgroup and no calls. The features are the emitter's to fill in.
Expected<Abi> layOut(const Kernel &K, DispatchTraits AsWritten, const Target &Device,
                     InlineMode Inlining, Builder &B);

} // namespace vyre

#endif // VYRE_PLAN_LAYOUT_H
