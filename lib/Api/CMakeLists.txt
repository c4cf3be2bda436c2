# It holds the other libraries, LLVM Support and SPIRV-Tools, so its users need none of them.
set(sources Api.cpp LoadedProgram.cpp ResidentJob.cpp)
add_library(vyre SHARED ${sources})
add_library(vyre::vyre ALIAS vyre)
vyre_set_compile_options(vyre)
vyre_group_by_folder(vyre ${sources})

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(vyre PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
target_include_directories(vyre PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(vyre PUBLIC cxx_std_20)
target_link_libraries(vyre PRIVATE VyreTools)
target_link_options(vyre PRIVATE
  LINKER:--gc-sections,--as-needed "LINKER:--version-script=${exports}")
