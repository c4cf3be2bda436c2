// The `local` buffers that stand for cooperative matrices. A subgroup holds one as a whole, and
// only the matrix intrinsics reach it.

#ifndef VYRE_ANALYSIS_MATRICES_H
#define VYRE_ANALYSIS_MATRICES_H

#include "vyre/IR/Module.h"
#include "vyre/Support/Diagnostics.h"

#include "llvm/ADT/DenseMap.h"

namespace vyre {

/// The place of a matrix in `sum += left * right`, in SPIR-V's order.
enum class MatrixUse : uint8_t { Left, Right, Sum };

/// What one lane holds of a factor that is split or joined.
inline constexpr Type MatrixShare = {Type::U32, 4};

llvm::DenseMap<const Buffer *, MatrixUse> findMatrices(Block Body);

/// For a body whose intrinsics have operands of the right kinds.
void verifyMatrices(Block Body, uint32_t SubgroupSize, Diagnostics &Diags);

} // namespace vyre

#endif // VYRE_ANALYSIS_MATRICES_H
