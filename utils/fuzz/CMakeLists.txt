vyre_add_executable(vyre-fuzz
  SOURCES
    Check.cpp
    Exactness.cpp
    Execute.cpp
    GenerateExpr.cpp
    GenerateFunction.cpp
    GenerateIndex.cpp
    GenerateKernel.cpp
    GenerateMemory.cpp
    GenerateStmt.cpp
    Report.cpp
    Shrink.cpp
    Values.cpp
    vyre-fuzz.cpp
  USES Interpreter Tools)
