vyre_add_unittest(Support
  SOURCES
    FileTest.cpp
  USES Support)
