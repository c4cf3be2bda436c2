#include "vyre/SPIRV/Spirv.h"

#include <gmock/gmock.h>
#include <spirv-tools/libspirv.hpp>

namespace vyre::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

SpirvWords portableModule() {
  const spvtools::SpirvTools Tools(SPV_ENV_VULKAN_1_1);
  SpirvWords Words;
  EXPECT_TRUE(Tools.Assemble(R"(
            OpCapability Shader
            OpCapability Float64
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize 1 1 1
    %Void = OpTypeVoid
    %Main = OpTypeFunction %Void
     %F32 = OpTypeFloat 32
     %F64 = OpTypeFloat 64
    %main = OpFunction %Void None %Main
   %entry = OpLabel
            OpReturn
            OpFunctionEnd)",
                             &Words));
  return Words;
}

TEST(PreserveSpecials, AsksForTheWidthsThatTheModuleAndTheDeviceHave) {
  Target Device;
  Device.Features = {Feature::PreserveSpecials16, Feature::PreserveSpecials32};
  const SpirvWords Asking = withSpecialsPreserved(portableModule(), Device);
  EXPECT_EQ(takeFailure(validateSpirv(Asking)).Message, "");
  EXPECT_THAT(llvm::cantFail(disassembleSpirv(Asking)),
              AllOf(HasSubstr("SignedZeroInfNanPreserve 32"),
                    Not(HasSubstr("SignedZeroInfNanPreserve 16")),
                    Not(HasSubstr("SignedZeroInfNanPreserve 64"))));
  EXPECT_EQ(withSpecialsPreserved(Asking, Device), Asking);
}

TEST(PreserveSpecials, AsksNothingOfADeviceThatCannot) {
  EXPECT_EQ(withSpecialsPreserved(portableModule(), Target()), portableModule());
}

} // namespace
} // namespace vyre::test
