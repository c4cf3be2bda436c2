#include "Pipeline.h"

#include "vyre/ABI/Requirements.h"

namespace vyre::vulkan {

static VkDescriptorType descriptorType(DescriptorKind Kind) {
  return Kind == DescriptorKind::Uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                         : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

Error Pipeline::createLayout(const LogicalDevice &Gpu) {
  for (const Binding &Bound : Entry.Bindings)
    if (Bound.Descriptor != DescriptorKind::Address)
      Slots[Bound.Set].push_back({.binding = Bound.Slot,
                                  .descriptorType = descriptorType(Bound.Descriptor),
                                  .descriptorCount = 1,
                                  .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT});
  std::array<VkDescriptorSetLayout, SetCount> Sets = {};
  for (uint32_t Set = 0; Set < SetCount; ++Set) {
    const VkDescriptorSetLayoutCreateInfo Info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = count32(Slots[Set]),
        .pBindings = Slots[Set].data()};
    VYRE_TRY(SetLayouts[Set],
             Gpu.make<OwnedSetLayout>(VYRE_VK(vkCreateDescriptorSetLayout), &Info));
    Sets[Set] = setLayout(Set);
  }
  const VkPushConstantRange Pushed = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                      .size = pushConstantBytes()};
  const VkPipelineLayoutCreateInfo Info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .setLayoutCount = SetCount,
                                           .pSetLayouts = Sets.data(),
                                           .pushConstantRangeCount = Pushed.size > 0 ? 1U : 0U,
                                           .pPushConstantRanges = &Pushed};
  VYRE_TRY(Layout, Gpu.make<OwnedPipelineLayout>(VYRE_VK(vkCreatePipelineLayout), &Info));
  return Error::success();
}

using RequiredWidth = VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT;

/// Intel's driver reports 32 lanes, and without this runs 8 or 16 where it is short of registers.
static void pinSubgroups(const PhysicalDevice &Physical, const EntryPoint &Entry,
                         const RequiredWidth &Width, VkPipelineShaderStageCreateInfo &Stage) {
  if (Width.requiredSubgroupSize == 0 || !Physical.ControlsSubgroups)
    return;
  if (Physical.Description.MinSubgroupSize < Physical.Description.MaxSubgroupSize)
    Stage.pNext = &Width;
  if (Entry.WorkgroupSize[0] % Width.requiredSubgroupSize == 0)
    Stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
}

/// NVIDIA's driver checks each access unless a pipeline declines, at two to four instructions. Our
/// code has all the checks that it needs.
static VkPipelineRobustnessCreateInfoEXT robustnessFor(const EntryPoint &Entry) {
  const VkPipelineRobustnessBufferBehaviorEXT Checks =
      Entry.isForeign() ? VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT
                        : VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
          .storageBuffers = Checks,
          .uniformBuffers = Checks};
}

Error Pipeline::compile(const LogicalDevice &Gpu, ArrayRef<uint32_t> Spirv, VkPipelineCache Cache) {
  const VkShaderModuleCreateInfo Code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = Spirv.size() * sizeof(uint32_t),
                                         .pCode = Spirv.data()};
  VYRE_TRY(const OwnedShader Shader, Gpu.make<OwnedShader>(VYRE_VK(vkCreateShaderModule), &Code));
  const VkPipelineRobustnessCreateInfoEXT Robustness = robustnessFor(Entry);
  VkComputePipelineCreateInfo Info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .pNext = Gpu.physical().ControlsRobustness ? &Robustness : nullptr,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = Shader.get(),
                .pName = Entry.Name.c_str()},
      .layout = layout()};
  VYRE_TRY(const uint32_t Lanes, subgroupSizeFor(Entry, Gpu.physical().Description));
  const RequiredWidth Width = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
      .requiredSubgroupSize = Lanes};
  pinSubgroups(Gpu.physical(), Entry, Width, Info.stage);
  VYRE_TRY(Handle, Gpu.make<OwnedPipeline>(VYRE_VK(vkCreateComputePipelines), Cache, 1, &Info));
  return Error::success();
}

Expected<std::unique_ptr<Pipeline>> Pipeline::create(const LogicalDevice &Gpu,
                                                     ArrayRef<uint32_t> Spirv,
                                                     const EntryPoint &Entry,
                                                     VkPipelineCache Cache) {
  auto Self = std::make_unique<Pipeline>(Entry);
  VYRE_CHECK(Self->createLayout(Gpu));
  VYRE_CHECK(Self->compile(Gpu, Spirv, Cache));
  return Self;
}

} // namespace vyre::vulkan
