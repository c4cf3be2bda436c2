vyre_add_library(Plan
  SOURCES
    AbiEntryPoint.cpp
    AbiParser.cpp
    AbiPrinter.cpp
    Dispatch.cpp
    ElementCount.cpp
    Layout.cpp
    Requirements.cpp
    Status.cpp
    Target.cpp
  USES Format)
