vyre_add_unittest(Plan
  SOURCES
    AbiTest.cpp
    DispatchTest.cpp
    ElementCountTest.cpp
    RequirementsTest.cpp
    ResidentTest.cpp
    TargetTest.cpp
  USES Plan)
