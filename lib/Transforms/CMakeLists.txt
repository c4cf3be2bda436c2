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
    Append/LookBack.cpp
    Append/LowerAppends.cpp
    Append/LowerLists.cpp
    Append/LowerPrints.cpp
    Append/OrderedLaunch.cpp
    Append/StageAppends.cpp
    Append/TileAppends.cpp
    Host/CutKernels.cpp
    Host/Fuse.cpp
    Host/FusedKernel.cpp
    Host/FusionRules.cpp
    Host/GuardIndirect.cpp
    Host/IndexedRoutine.cpp
    Host/InlinePipelines.cpp
    Host/KeptState.cpp
    Host/LowerParts.cpp
    Host/MakeResident.cpp
    Host/StageFiles.cpp
    Host/Starts.cpp
    Legalize/AssignWorkgroup.cpp
    Legalize/DeferReturns.cpp
    Legalize/ExpandAtomics.cpp
    Legalize/ExpandOps.cpp
    Legalize/ExpandTrees.cpp
    Legalize/FlattenChains.cpp
    Legalize/FlattenWorkgroup.cpp
    Legalize/FoldGrid.cpp
    Legalize/GuardAccesses.cpp
    Legalize/GuardLoops.cpp
    Legalize/Library.cpp
    Legalize/PassRanks.cpp
    Legalize/ShapeWorkgroup.cpp
    Legalize/ZeroLocal.cpp
    Legalize/ZeroShared.cpp
    Normalize/CopyLoop.cpp
    Normalize/ExposeReductions.cpp
    Normalize/FlattenGrid.cpp
    Normalize/Inline.cpp
    Normalize/LowerCopies.cpp
    Normalize/LowerIntrinsics.cpp
    Normalize/LowerResumes.cpp
    Normalize/NormalizeGrid.cpp
    Normalize/OrientGrid.cpp
    Normalize/ReleaseWorkgroup.cpp
    Normalize/ResultCoverage.cpp
    Normalize/SharedCoverage.cpp
    Normalize/ShrinkGrid.cpp
    Normalize/SkipZeroing.cpp
    Normalize/StructureReturns.cpp
    Scalar/CSE.cpp
    Scalar/Canonicalize.cpp
    Scalar/DeadCode.cpp
    Scalar/FirstAssignments.cpp
    Scalar/LICM.cpp
    Scalar/PrecomputeDivisions.cpp
    Scalar/PromoteIntegers.cpp
  Scalar/RelaxFloats.cpp
    Scalar/RemoveBoundsChecks.cpp
    Scalar/RoundingUses.cpp
    Scalar/ScalarizeLocals.cpp
    Scalar/Simplify.cpp
    Scalar/TrimParameters.cpp
    Scalar/Unroll.cpp
    Utils/Choices.cpp
    Utils/Continues.cpp
    Utils/ExprHandle.cpp
    Utils/HostCode.cpp
    Utils/KernelEditor.cpp
    Utils/MissedReason.cpp
    Utils/Occupancy.cpp
    Utils/OpenKernel.cpp
    Utils/SharedMemory.cpp
    Utils/Specialize.cpp
    Utils/VariantList.cpp
  USES ABI)
target_include_directories(VyreTransforms PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
