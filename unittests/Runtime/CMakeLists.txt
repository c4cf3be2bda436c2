vyre_add_unittest(Runtime
  SOURCES
    ArgumentsTest.cpp
    ExecutionTest.cpp
  USES Runtime)
