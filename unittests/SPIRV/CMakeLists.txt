vyre_add_unittest(SPIRV
  SOURCES
    PreserveSpecialsTest.cpp
  USES SPIRV
  LINKS ${VYRE_SPIRV_TOOLS})
