vyre_add_library(SPIRV
  SOURCES
    Arithmetic.cpp
    Binary.cpp
    EmitExpr.cpp
    EmitMemory.cpp
    EmitModule.cpp
    EmitStmt.cpp
    FunctionWriter.cpp
    ModuleWriter.cpp
    Partition.cpp
    Resources.cpp
  USES Plan
  LINKS SPIRV-Headers::SPIRV-Headers ${VYRE_SPIRV_TOOLS})
