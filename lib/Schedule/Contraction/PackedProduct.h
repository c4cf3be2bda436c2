// Computes a large matrix product in two launches. The first packs the factors into temporaries, as
// the lanes of a subgroup hold their matrices. The second loads those straight into its registers,
// so its loop has no Shared memory, no barrier and no edges.

#ifndef VYRE_LIB_SCHEDULE_CONTRACTION_PACKEDPRODUCT_H
#define VYRE_LIB_SCHEDULE_CONTRACTION_PACKEDPRODUCT_H

#include "MatrixTile.h"

namespace vyre {

/// The steps of the loop, each as deep as a matrix, that are packed together.
inline constexpr uint32_t StepsInPackedSlice = 2;

std::optional<Candidate> packProduct(const Kernel *K, Contraction &Found,
                                     const MatrixTiling &Tiling, PassContext &Context);

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CONTRACTION_PACKEDPRODUCT_H
