vyre_add_library(SPIRV
  SOURCES
    Arithmetic.cpp
    Binary.cpp
    EmitAtomics.cpp
    EmitExpr.cpp
    EmitMatrices.cpp
    EmitMemory.cpp
    EmitModule.cpp
    EmitStmt.cpp
    Foreign/Adopt.cpp
    Foreign/Capabilities.cpp
    Foreign/EntryPoint.cpp
    Foreign/Parameters.cpp
    Foreign/Shader.cpp
    Foreign/Specialize.cpp
    FunctionWriter.cpp
    HideConstants.cpp
    Hiding.cpp
    Instruction.cpp
    Isolate.cpp
    ModuleWriter.cpp
    Partition.cpp
    PreserveSpecials.cpp
    Resources.cpp
  USES ABI
  LINKS SPIRV-Headers::SPIRV-Headers ${VYRE_SPIRV_TOOLS})
target_compile_definitions(VyreSPIRV PRIVATE SPV_ENABLE_UTILITY_CODE)
