# vyre_compile(SOURCE k.vyre OUTPUT k.spv [ABI k.abi.json] [OPTIONS -D T=f16 -I lib] [DEPENDS file])
#
# Adds a rule that compiles a program to SPIR-V, for a target that depends on the output. Inputs are
# relative to the current source folder, and outputs to the current build folder. The rule knows the
# files that the program imports.
cmake_policy(SET CMP0116 NEW)

function(vyre_compile)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "SOURCE;OUTPUT;ABI" "OPTIONS;DEPENDS")
  if(NOT DEFINED ARG_SOURCE OR NOT DEFINED ARG_OUTPUT OR DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: vyre_compile(SOURCE file OUTPUT file "
      "[ABI file] [OPTIONS word...] [DEPENDS file...])")
  endif()
  cmake_path(ABSOLUTE_PATH ARG_OUTPUT BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(DEFINED ARG_ABI)
    cmake_path(ABSOLUTE_PATH ARG_ABI BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    list(APPEND ARG_OPTIONS --abi ${ARG_ABI})
  endif()
  foreach(output ${ARG_OUTPUT} ${ARG_ABI})
    cmake_path(GET output PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
  endforeach()
  add_custom_command(OUTPUT ${ARG_OUTPUT} ${ARG_ABI}
    COMMAND vyre::vyre-translate ${ARG_SOURCE} -o ${ARG_OUTPUT} ${ARG_OPTIONS}
      -MD -MF ${ARG_OUTPUT}.d --absolute-dependencies
    DEPFILE ${ARG_OUTPUT}.d
    DEPENDS vyre::vyre-translate ${ARG_SOURCE} ${ARG_DEPENDS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
endfunction()
