cmake_minimum_required(VERSION 3.22)
project(vyre VERSION 0.1.0 LANGUAGES C CXX)

option(VYRE_BUILD_TESTS "Build the tests and the example host" ${PROJECT_IS_TOP_LEVEL})
option(VYRE_WERROR "Treat compiler warnings as errors" OFF)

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

add_subdirectory(lib)
add_subdirectory(tools)

if(VYRE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples/host)
  add_subdirectory(utils/fuzz)
  add_subdirectory(unittests)
  add_subdirectory(test)
endif()
