cmake_minimum_required(VERSION 3.22)
project(vyre VERSION 0.1.0 DESCRIPTION "GPU compute kernels from the shell" LANGUAGES C CXX)

option(VYRE_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(VYRE_INSTALL "Add the rules that install vyre" ${PROJECT_IS_TOP_LEVEL})
option(VYRE_WERROR "Treat compiler warnings as errors" OFF)

include(CheckCXXCompilerFlag)
include(CMakeDependentOption)
check_cxx_compiler_flag("-fPIC;-fno-semantic-interposition" VYRE_HAS_PIC)
# No ordinary program could load a library that has a sanitizer in it.
cmake_dependent_option(VYRE_BUILD_LIBRARY "Build libvyre and the Python package" ON
  "VYRE_HAS_PIC;NOT CMAKE_CXX_FLAGS MATCHES -fsanitize" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(VyreDependencies)
include(AddVyre)
include(VyreCompile)

set(VYRE_TOOLS vyre-opt vyre-translate vyre-run)
add_subdirectory(lib)
add_subdirectory(tools)
if(VYRE_BUILD_LIBRARY)
  add_subdirectory(python)
endif()

# A project that includes this one gets the same as from find_package(vyre).
set(vyre_LIT_CONFIG ${PROJECT_SOURCE_DIR}/utils/lit/vyre.cfg.py CACHE INTERNAL "")

if(VYRE_INSTALL)
  include(VyreInstall)
  if(PROJECT_IS_TOP_LEVEL)
    include(VyrePackage)
  endif()
endif()

if(VYRE_BUILD_TESTS)
  enable_testing()
  vyre_add_example(host)
  # The members of a Vulkan structure that are not named are meant to be zero.
  target_compile_options(vyre-example-host PRIVATE -Wno-missing-field-initializers)
  if(VYRE_BUILD_LIBRARY)
    vyre_add_example(library)
  endif()
  add_subdirectory(utils/fuzz)
  add_subdirectory(utils/fuzz-readers)
  add_subdirectory(unittests)
  add_subdirectory(test)
endif()
