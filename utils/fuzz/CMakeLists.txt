vyre_add_executable(vyre-fuzz
  SOURCES
    Check.cpp
    Exactness.cpp
    Execute.cpp
    GenerateExpr.cpp
    GenerateFunction.cpp
    GenerateIndex.cpp
    GenerateIntrinsic.cpp
    GenerateKernel.cpp
    GenerateMemory.cpp
    GeneratePattern.cpp
    GenerateStmt.cpp
    Report.cpp
    Shrink.cpp
    Values.cpp
    vyre-fuzz.cpp
  USES Interpreter Tools)
