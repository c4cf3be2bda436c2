vyre_add_unittest(IR
  SOURCES
    EqualityTest.cpp
  USES IR)
