vyre_add_library(Tools
  SOURCES
    Autotune.cpp
    Baseline.cpp
    Batch.cpp
    Candidate.cpp
    Check.cpp
    CommandLine.cpp
    Compile.cpp
    ExpectedDiagnostics.cpp
    Input.cpp
    Job.cpp
    JobParser.cpp
    LineReader.cpp
    Opt.cpp
    Programs.cpp
    Progress.cpp
    Results.cpp
    Run.cpp
    RunOptions.cpp
    Session.cpp
    ShellWords.cpp
    Temporaries.cpp
    Tool.cpp
    Translate.cpp
    Tuning.cpp
  USES Interpreter SPIRV Transforms Vulkan)
target_compile_definitions(VyreTools PRIVATE VYRE_VERSION="${PROJECT_VERSION}")
