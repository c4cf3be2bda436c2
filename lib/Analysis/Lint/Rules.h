// The rules of Lint.h. Each reads the footprint of one routine.

#ifndef VYRE_LIB_ANALYSIS_LINT_RULES_H
#define VYRE_LIB_ANALYSIS_LINT_RULES_H

#include "Footprint.h"

#include "vyre/Support/Diagnostics.h"

#include "llvm/ADT/MapVector.h"

namespace vyre::linting {

/// The lengths of which the element count is the greatest.
std::vector<Polynomial> countedLengths(const Kernel &K, Footprint &Found);

/// Gives a kernel with no grid the one that its shapes show, unless that is the element count.
const Kernel *withDefaultGrid(const Kernel &K, Footprint &Found, Builder &B, Diagnostics &Diags);

/// The invocations on each axis, before any rounding up. Invalid where they cannot be named.
using GridExtents = std::array<Polynomial, 3>;
GridExtents extentsOfGrid(const Kernel &K, Footprint &Found);

/// Refuses a written grid that lacks an axis or has two exchanged.
void checkGrid(const Kernel &K, Footprint &Found, Diagnostics &Diags);
/// Refuses an atomic that the invocations which fill up the last workgroup would spoil.
void checkPadding(const Kernel &K, Footprint &Found, Diagnostics &Diags);

void checkRaces(const Kernel &K, Footprint &Found, Diagnostics &Diags);
void checkLoops(Footprint &Found, Diagnostics &Diags);
void checkSharedAcrossCuts(Footprint &Found, Diagnostics &Diags);
void checkCopies(Footprint &Found, Diagnostics &Diags);
void checkCopiedShapes(Footprint &Found, Diagnostics &Diags);
void checkCollectives(Footprint &Found, Diagnostics &Diags);

/// The `inout` parameters on which an atomic would go wrong if they were zeros, with that atomic.
using NeededStarts = llvm::MapVector<const Buffer *, const AtomicExpr *>;

/// Refuses such an atomic on other memory, which is zeros.
NeededStarts checkStarts(const Kernel &K, Footprint &Found, Diagnostics &Diags);
NeededStarts checkStarts(const Pipeline &P, const Module &M,
                         function_ref<NeededStarts(const Routine *)> NeedsOf, Diagnostics &Diags);

/// An expression of the kinds that Symbols::spell() makes, for a message.
std::string describeExtent(const Expr *E);

} // namespace vyre::linting

#endif // VYRE_LIB_ANALYSIS_LINT_RULES_H
