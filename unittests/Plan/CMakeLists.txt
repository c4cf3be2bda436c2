vyre_add_unittest(Plan
  SOURCES
    AbiTest.cpp
    DispatchTest.cpp
    RequirementsTest.cpp
    TargetTest.cpp
  USES Plan)
