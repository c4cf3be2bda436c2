#include "MatrixShapes.h"
#include "CooperativeMatrix.h"

#include <array>

namespace vyre::vulkan {

/// Invalid for the types that need further extensions.
static Type typeOf(VkComponentTypeKHR Component) {
  static constexpr std::array InVulkanOrder = {Type::F16, Type::F32, Type::F64, Type::I8,
                                               Type::I16, Type::I32, Type::I64, Type::U8,
                                               Type::U16, Type::U32, Type::U64};
  if (Component == VK_COMPONENT_TYPE_BFLOAT16_KHR)
    return Type::BF16;
  const auto Index = static_cast<size_t>(Component);
  return Index < InVulkanOrder.size() ? InVulkanOrder[Index] : Type::Invalid;
}

Expected<std::vector<MatrixShape>> matrixShapesOf(const Instance &Root, VkPhysicalDevice Physical) {
  constexpr const char *Call = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
  const auto List = reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
      vkGetInstanceProcAddr(Root.handle(), Call));
  std::vector<MatrixShape> Shapes;
  if (!List)
    return Shapes;
  uint32_t Count = 0;
  VYRE_CHECK(check(List(Physical, &Count, nullptr), Call));
  std::vector<VkCooperativeMatrixPropertiesKHR> Offered(
      Count, {.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  VYRE_CHECK(check(List(Physical, &Count, Offered.data()), Call));

  for (const VkCooperativeMatrixPropertiesKHR &One : ArrayRef(Offered).take_front(Count)) {
    const MatrixShape Shape = {One.MSize, One.NSize, One.KSize, typeOf(One.AType),
                               typeOf(One.CType)};
    if (One.scope == VK_SCOPE_SUBGROUP_NV && One.AType == One.BType &&
        One.CType == One.ResultType && !One.saturatingAccumulation && Shape.Operand.isValue() &&
        Shape.Accumulator.isValue())
      Shapes.push_back(Shape);
  }
  return Shapes;
}

} // namespace vyre::vulkan
