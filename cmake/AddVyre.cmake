# The kinds of target that the project defines.

function(vyre_set_compile_options target)
  # Contraction would let the host compiler change the results that evaluate() defines.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic
    -Werror=unused-result -Werror=switch -ffp-contract=off -ffunction-sections -fdata-sections
    $<$<BOOL:${VYRE_WERROR}>:-Werror>
    # GCC 12 misjudges std::string, std::optional and SmallDenseMap once they are inlined.
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>
    # Clang reports a deprecation inside libstdc++ 12's own stable_sort.
    $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)
  if(CMAKE_UNITY_BUILD)
    target_compile_options(${target} PRIVATE
      # GCC takes an included source for a header, whose anonymous types would differ between users.
      $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>
      # Sources are included by absolute path, which in __FILE__ would keep clones from sharing a cache.
      -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  endif()
endfunction()

# With CMAKE_UNITY_BUILD the sources of each folder are compiled as one, so the headers of LLVM and
# of the standard library are read once. Unlike CMake's batches, folders do not shift as files come.
function(vyre_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# vyre_add_library(IR SOURCES a.cpp USES Support LINKS third::party) defines VyreIR.
function(vyre_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;LINKS")
  list(TRANSFORM ARG_USES PREPEND Vyre)
  add_library(Vyre${name} STATIC ${ARG_SOURCES})
  target_include_directories(Vyre${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_compile_features(Vyre${name} PUBLIC cxx_std_20)
  target_link_libraries(Vyre${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_LINKS})
  if(VYRE_BUILD_LIBRARY)
    # The code also goes into libvyre, which exports none of it, so calls may still be inlined.
    set_target_properties(Vyre${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(Vyre${name} PRIVATE -fno-semantic-interposition)
  endif()
  vyre_set_compile_options(Vyre${name})
  vyre_group_by_folder(Vyre${name} ${ARG_SOURCES})
endfunction()

# vyre_add_executable(vyre-opt SOURCES a.cpp USES Tools) builds bin/vyre-opt.
function(vyre_add_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;LINKS")
  list(TRANSFORM ARG_USES PREPEND Vyre)
  add_executable(${name} ${ARG_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_link_libraries(${name} PRIVATE ${ARG_USES} ${ARG_LINKS})
  # Every library left to load and relocate is time that each process pays.
  target_link_options(${name} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--gc-sections,--as-needed>)
  vyre_set_compile_options(${name})
  vyre_group_by_folder(${name} ${ARG_SOURCES})
endfunction()

# vyre_add_unittest(IR SOURCES a.cpp USES IR) builds unittests/IRTests, which lit runs.
function(vyre_add_unittest name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;LINKS")
  vyre_add_executable(${name}Tests SOURCES ${ARG_SOURCES} USES ${ARG_USES}
    LINKS ${ARG_LINKS} GTest::gmock GTest::gtest_main)
  target_include_directories(${name}Tests PRIVATE ${PROJECT_SOURCE_DIR}/unittests)
  set_target_properties(${name}Tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unittests)
  # Optimizing GoogleTest's macros costs far more than it saves.
  target_compile_options(${name}Tests PRIVATE -O0)
  add_dependencies(vyre-unittests ${name}Tests)
endfunction()

# vyre_add_example(host) builds bin/vyre-example-host from examples/host, a project of its own.
function(vyre_add_example name)
  add_subdirectory(examples/${name})
  set_target_properties(vyre-example-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  vyre_set_compile_options(vyre-example-${name})
endfunction()
