// Tiles a sum of products with cooperative matrices, which run on tensor cores.

#ifndef VYRE_LIB_TRANSFORMS_MAPPING_MATRIXTILE_H
#define VYRE_LIB_TRANSFORMS_MAPPING_MATRIXTILE_H

#include "ContractionTile.h"

#include <variant>

namespace vyre {

/// A contraction that only adds up products of narrow numbers.
struct MatrixProduct {
  MatrixShape Shape;
  /// For each operand of the contraction, its value before it is widened.
  std::array<const Expr *, 2> Factors;
};

/// The obstacle if there is no such product, or if the target has no shape for it.
std::variant<MatrixProduct, std::string>
findMatrixProduct(const Kernel &K, const Contraction &Found, const Target &Device);

/// `Share` is the part of the tile that one subgroup computes. `VectorLength` is 1, 4, or what
/// fills 16 bytes.
std::optional<Candidate> tileInMatrices(const Kernel *K, Contraction &Found,
                                        const MatrixProduct &Product, TileSize Size,
                                        std::array<uint32_t, 2> Share, unsigned VectorLength,
                                        PassContext &Context);

} // namespace vyre

#endif // VYRE_LIB_TRANSFORMS_MAPPING_MATRIXTILE_H
