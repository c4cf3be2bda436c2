// The mappings that are worth ranking for a nest. They come from the properties of its axes, and
// need not be legal.

#ifndef VYRE_LIB_SCHEDULE_CHOOSE_CANDIDATES_H
#define VYRE_LIB_SCHEDULE_CHOOSE_CANDIDATES_H

#include "Choose/CostModel.h"

#include <random>

namespace vyre {

/// The plain mapping comes first. Without `MayCooperate` no thread waits for another.
std::vector<Mapping> proposeMappings(LoopNest &Nest, const Profile &Sample, const CostModel &Model,
                                     bool MayCooperate, PassContext &Context);

/// Tells `--autotune` of the choices that a mapping has made.
void reportChoices(const Mapping &Plan, PassContext &Context);

/// Any mapping at all, with small factors.
Mapping drawMapping(const LoopNest &Nest, std::mt19937_64 &Random);

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CHOOSE_CANDIDATES_H
