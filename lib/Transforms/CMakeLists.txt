# The library's sources are compiled in as strings.
set(library_sources "")
foreach(name Conversion Exponential F32 F32Tables F64 F64Tables Float Integer Logarithm Trigonometry)
  set(file ${CMAKE_CURRENT_SOURCE_DIR}/Library/${name}.vyre)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(APPEND library_sources "VYRE_LIBRARY_FILE(\"${name}\", R\"vyre(${text})vyre\")\n")
endforeach()
file(CONFIGURE OUTPUT LibrarySources.inc CONTENT "@library_sources@" @ONLY)

vyre_add_library(Transforms
  SOURCES
    Alignment.cpp
    AssignWorkgroup.cpp
    AtomicUses.cpp
    Bundle.cpp
    Canonicalize.cpp
    Coarsen.cpp
    CombineAtomics.cpp
    Contraction.cpp
    ContractionTile.cpp
    CopyLoop.cpp
    Coverage.cpp
    CutKernels.cpp
    DeadCode.cpp
    DeferReturns.cpp
    ElementTable.cpp
    ExpandAtomics.cpp
    ExpandOps.cpp
    ExposeReductions.cpp
    FirstAssignments.cpp
    FlattenGrid.cpp
    FlattenWorkgroup.cpp
    FoldGrid.cpp
    Formula.cpp
    Fuse.cpp
    FusedKernel.cpp
    FusionRules.cpp
    GuardAccesses.cpp
    GuardIndirect.cpp
    GuardLoops.cpp
    Hoist.cpp
    HostCode.cpp
    Inline.cpp
    InlinePipelines.cpp
    KeptState.cpp
    KernelEditor.cpp
    Library.cpp
    LowerCopies.cpp
    LowerIntrinsics.cpp
    LowerResumes.cpp
    MakeResident.cpp
    MatrixTile.cpp
    OpenKernel.cpp
    OrientGrid.cpp
    PassManager.cpp
    PassRanks.cpp
    Pipeline.cpp
    Postpone.cpp
    PrecomputeDivisions.cpp
    Reductions.cpp
    RegisterTile.cpp
    RelaxFloats.cpp
    ReleaseWorkgroup.cpp
    RemoveBoundsChecks.cpp
    ReserveSlots.cpp
    RowLoops.cpp
    SettleGrid.cpp
    ShapeWorkgroup.cpp
    ShareRows.cpp
    ShareSubexpressions.cpp
    ShrinkGrid.cpp
    Simplify.cpp
    SkipZeroing.cpp
    StageFiles.cpp
    StructureReturns.cpp
    Teams.cpp
    TileContractions.cpp
    TileTransposes.cpp
    TrimParameters.cpp
    UnflattenGrid.cpp
    Unroll.cpp
    VariantList.cpp
    ZeroShared.cpp
  USES Plan)
target_include_directories(VyreTransforms PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
