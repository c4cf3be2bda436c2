vyre_add_library(Tools
  SOURCES
    CommandLine.cpp
    Compile.cpp
    ExpectedDiagnostics.cpp
    Input.cpp
    Opt.cpp
    Results.cpp
    Run.cpp
    RunOptions.cpp
    Tool.cpp
    Translate.cpp
  USES SPIRV Transforms Vulkan)
target_compile_definitions(VyreTools PRIVATE VYRE_VERSION="${PROJECT_VERSION}")
