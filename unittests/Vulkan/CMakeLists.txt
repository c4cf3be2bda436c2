vyre_add_unittest(Vulkan
  SOURCES
    DeviceTest.cpp
    SelectionTest.cpp
  USES Vulkan
  LINKS ${VYRE_SPIRV_TOOLS})
