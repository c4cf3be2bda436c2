// What SPV_KHR_cooperative_matrix and SPV_KHR_bfloat16 add, for headers that predate them. The
// headers' names are enumerators, which the preprocessor cannot test for, so these serve always.

#ifndef VYRE_LIB_SPIRV_NEWERSPIRV_H
#define VYRE_LIB_SPIRV_NEWERSPIRV_H

#include <spirv/unified1/spirv.hpp11>

namespace vyre::spirv {

inline constexpr auto CooperativeMatrixCapability = static_cast<spv::Capability>(6022);
inline constexpr auto BFloat16TypeCapability = static_cast<spv::Capability>(5116);
inline constexpr auto BFloat16MatrixCapability = static_cast<spv::Capability>(5118);

inline constexpr auto OpTypeCooperativeMatrix = static_cast<spv::Op>(4456);
inline constexpr auto OpCooperativeMatrixLoad = static_cast<spv::Op>(4457);
inline constexpr auto OpCooperativeMatrixStore = static_cast<spv::Op>(4458);
inline constexpr auto OpCooperativeMatrixMulAdd = static_cast<spv::Op>(4459);

/// The third operand of OpTypeFloat.
inline constexpr unsigned BFloat16Encoding = 0;
/// The bits of a product's last operand: for both factors, and for the addend and the result.
inline constexpr unsigned SignedFactors = 0x3;
inline constexpr unsigned SignedSums = 0xC;

} // namespace vyre::spirv

#endif // VYRE_LIB_SPIRV_NEWERSPIRV_H
