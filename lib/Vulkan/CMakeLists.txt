vyre_add_library(Vulkan
  SOURCES
    Allocation.cpp
    Api.cpp
    Barriers.cpp
    BufferPool.cpp
    Descriptors.cpp
    DeviceTrack.cpp
    Extensions.cpp
    FeatureChain.cpp
    Instance.cpp
    LogicalDevice.cpp
    MatrixShapes.cpp
    Native.cpp
    PhysicalDevice.cpp
    Pipeline.cpp
    PipelineCache.cpp
    Recorder.cpp
    Selection.cpp
    Stopwatch.cpp
    Stream.cpp
    Transfers.cpp
    VulkanDevice.cpp
  USES Runtime SPIRV
  LINKS ${CMAKE_DL_LIBS})

target_include_directories(VyreVulkan SYSTEM PRIVATE ${Vulkan_INCLUDE_DIRS} ${VYRE_VOLK_INCLUDE_DIR})
# The members of a Vulkan structure that are not named are meant to be zero.
target_compile_options(VyreVulkan PRIVATE -Wno-missing-field-initializers)
