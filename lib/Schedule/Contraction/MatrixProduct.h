// Recognises a contraction that cooperative matrices can compute.

#ifndef VYRE_LIB_SCHEDULE_CONTRACTION_MATRIXPRODUCT_H
#define VYRE_LIB_SCHEDULE_CONTRACTION_MATRIXPRODUCT_H

#include "Contraction.h"

#include "vyre/Plan/Target.h"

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

} // namespace vyre

#endif // VYRE_LIB_SCHEDULE_CONTRACTION_MATRIXPRODUCT_H
