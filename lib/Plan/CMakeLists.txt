vyre_add_library(Plan
  SOURCES
    AbiEntryPoint.cpp
    AbiParser.cpp
    AbiPrinter.cpp
    Target.cpp
  USES Format)
