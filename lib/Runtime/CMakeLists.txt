vyre_add_library(Runtime
  SOURCES
    Arguments.cpp
    Benchmark.cpp
    DataShape.cpp
    DeviceHost.cpp
    Execution.cpp
    Host.cpp
    HostEvaluate.cpp
    HostLaunch.cpp
    HostValues.cpp
    PrintPlan.cpp
    RunPlan.cpp
    ShapeInference.cpp
    SizeEquation.cpp
  USES Plan Data)
