vyre_add_library(Plan
  SOURCES
    Abi.cpp
    AbiEntryPoint.cpp
    AbiParser.cpp
    AbiPrinter.cpp
    Choices.cpp
    Dispatch.cpp
    ElementCount.cpp
    Layout.cpp
    Lifetimes.cpp
    Printing.cpp
    Requirements.cpp
    Resident.cpp
    Status.cpp
    Steps.cpp
    Target.cpp
  USES Format)
