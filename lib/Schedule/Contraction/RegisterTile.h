// Tiles a contraction with ordinary arithmetic. Each invocation keeps a block of cells in
// registers, and runs each cell's passes in their order, so the results keep every bit.

#ifndef VYRE_LIB_SCHEDULE_CONTRACTION_REGISTERTILE_H
#define VYRE_LIB_SCHEDULE_CONTRACTION_REGISTERTILE_H

#include "ContractionTile.h"

namespace vyre {

/// `Cells` is the block of one invocation along x and y. Its extents are multiples of four.
std::optional<Candidate> tileInRegisters(const Kernel *K, Contraction &Found, TileSize Size,
                                         std::array<uint32_t, 2> Cells, bool IsWide,
                                         PassContext &Context);

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CONTRACTION_REGISTERTILE_H
