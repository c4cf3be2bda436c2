vyre_add_unittest(Plan
  SOURCES
    AbiTest.cpp
    TargetTest.cpp
  USES Plan)
