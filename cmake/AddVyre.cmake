# The three kinds of target that the project defines.

function(vyre_set_compile_options target)
  # Contraction would let the host compiler change the results that evaluate() defines.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic
    -Werror=unused-result -Werror=switch -ffp-contract=off -ffunction-sections -fdata-sections
    $<$<BOOL:${VYRE_WERROR}>:-Werror>
    # GCC 12 misjudges std::string, std::optional and SmallDenseMap once they are inlined.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
    # Clang reports a deprecation inside libstdc++ 12's own stable_sort.
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
endfunction()

# vyre_add_library(IR SOURCES a.cpp USES Support LINKS third::party) defines VyreIR.
function(vyre_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;LINKS")
  list(TRANSFORM ARG_USES PREPEND Vyre)
  add_library(Vyre${name} STATIC ${ARG_SOURCES})
  target_include_directories(Vyre${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_compile_features(Vyre${name} PUBLIC cxx_std_20)
  target_link_libraries(Vyre${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_LINKS})
  vyre_set_compile_options(Vyre${name})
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
