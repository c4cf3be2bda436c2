vyre_add_unittest(IR
  SOURCES
    EqualityTest.cpp
    RewriterTest.cpp
  USES IR)
