// Just enough Vulkan for one dispatch. Buffers are in host-visible memory, which is the simplest
// way and not the fastest.

#ifndef VYRE_EXAMPLES_HOST_GPU_H
#define VYRE_EXAMPLES_HOST_GPU_H

#include <vulkan/vulkan.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

struct Binding {
  uint32_t Set;
  uint32_t Slot;
  VkDescriptorType Descriptor;
  /// Uploaded before the dispatch, and read back after it.
  std::vector<uint32_t> *Contents;
};

struct Dispatch {
  std::vector<uint32_t> Spirv;
  std::string EntryPoint;
  std::vector<Binding> Bindings;
  std::vector<uint32_t> PushConstants;
  std::array<uint32_t, 3> Workgroups;
};

/// Under Vulkan's names. A limit has one number, or one for each axis.
struct Requirements {
  std::vector<std::string> Features;
  std::map<std::string, std::vector<uint32_t>> Limits;
};

/// Runs the dispatch on the first device. Throws where that falls short.
void runOnGpu(const Dispatch &Work, const Requirements &Needs);

#endif // VYRE_EXAMPLES_HOST_GPU_H
