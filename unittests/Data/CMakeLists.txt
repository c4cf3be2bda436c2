vyre_add_unittest(Data
  SOURCES
    ArrayTest.cpp
    BinaryFileTest.cpp
    TextFileTest.cpp
  USES Data)
