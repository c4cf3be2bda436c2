vyre_add_library(Vulkan
  SOURCES
    Allocation.cpp
    Api.cpp
    CommandList.cpp
    Extensions.cpp
    FeatureChain.cpp
    Instance.cpp
    Launch.cpp
    LogicalDevice.cpp
    MatrixShapes.cpp
    PhysicalDevice.cpp
    Pipeline.cpp
    Selection.cpp
    Stopwatch.cpp
    Submission.cpp
    Transfers.cpp
    VulkanDevice.cpp
  USES Runtime
  LINKS ${CMAKE_DL_LIBS})

target_include_directories(VyreVulkan SYSTEM PRIVATE ${Vulkan_INCLUDE_DIRS} ${VYRE_VOLK_INCLUDE_DIR})
# The members of a Vulkan structure that are not named are meant to be zero.
target_compile_options(VyreVulkan PRIVATE -Wno-missing-field-initializers)
