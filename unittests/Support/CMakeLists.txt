vyre_add_unittest(Support
  SOURCES
    FileTest.cpp
    JsonTest.cpp
  USES Support)
