vyre_add_library(Tools
  SOURCES
    Check.cpp
    CommandLine.cpp
    Compile.cpp
    ExpectedDiagnostics.cpp
    Input.cpp
    Opt.cpp
    Results.cpp
    Run.cpp
    RunOptions.cpp
    Temporaries.cpp
    Tool.cpp
    Translate.cpp
  USES Interpreter SPIRV Transforms Vulkan)
target_compile_definitions(VyreTools PRIVATE VYRE_VERSION="${PROJECT_VERSION}")
