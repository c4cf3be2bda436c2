foreach(tool ${VYRE_TOOLS})
  vyre_add_executable(${tool} SOURCES ${tool}.cpp USES Tools)
  add_executable(vyre::${tool} ALIAS ${tool})
endforeach()

# Loading the C++ library was about a third of the time in which a process starts, and a served call
# is little more than that start. Some systems have no static one.
include(CheckLinkerFlag)
set(static_runtime -static-libstdc++ -static-libgcc)
check_linker_flag(CXX "${static_runtime}" VYRE_HAS_STATIC_RUNTIME)
if(VYRE_HAS_STATIC_RUNTIME AND CMAKE_BUILD_TYPE STREQUAL "Release")
  # A driver loads its own, which ours must not stand in for.
  target_link_options(vyre-run PRIVATE ${static_runtime} LINKER:--exclude-libs,libstdc++.a)
endif()
