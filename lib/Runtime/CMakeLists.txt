vyre_add_library(Runtime
  SOURCES
    Arguments.cpp
    Benchmark.cpp
    DataShape.cpp
    Execution.cpp
    HostValues.cpp
    PrintPlan.cpp
    RunPlan.cpp
    ShapeInference.cpp
    SizeEquation.cpp
  USES Plan Data)
