vyre_add_library(Ranks
  SOURCES
    RankGroup.cpp
    Reduce.cpp
  USES IR
  LINKS ${CMAKE_DL_LIBS})

# Only this module links MPI. It lies beside the tools, which open it under a launcher.
find_package(MPI 3 COMPONENTS C)
if(MPI_C_FOUND)
  add_library(vyre-mpi MODULE MpiModule.c)
  set_target_properties(vyre-mpi PROPERTIES
    UNITY_BUILD OFF PREFIX "" SUFFIX .so LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_link_libraries(vyre-mpi PRIVATE MPI::MPI_C)
  vyre_set_compile_options(vyre-mpi)
  add_dependencies(VyreRanks vyre-mpi)
endif()
