vyre_add_library(Compiler
  SOURCES
    PassInstrumentation.cpp
    PassManager.cpp
    Pipeline.cpp
    TuningFallback.cpp
  USES Schedule)
target_include_directories(VyreCompiler PRIVATE ${PROJECT_SOURCE_DIR}/lib/Transforms)
