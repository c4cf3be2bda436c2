# Builds examples/library with a vyre that FetchContent brings.
cmake_minimum_required(VERSION 3.22)
project(fetches-vyre LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(vyre GIT_REPOSITORY ${VYRE_REPOSITORY} GIT_TAG ${VYRE_COMMIT})
FetchContent_MakeAvailable(vyre)

message(STATUS "lit: ${vyre_LIT_CONFIG}")
add_subdirectory(${vyre_SOURCE_DIR}/examples/library example)
