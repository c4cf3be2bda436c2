vyre_add_unittest(Runtime
  SOURCES
    ArgumentsTest.cpp
    ExecutionTest.cpp WarmUpTest.cpp
  USES Runtime)
