# A project that uses vyre: the library, a kernel that the build compiles, and a tool.
cmake_minimum_required(VERSION 3.22)
project(vyre-example-library LANGUAGES C CXX)

# After FetchContent or add_subdirectory the same targets are there already.
if(NOT TARGET vyre::vyre)
  find_package(vyre 0.1 REQUIRED)
endif()

vyre_compile(SOURCE ../saxpy.vyre OUTPUT saxpy.spv ABI saxpy.abi.json)
add_executable(vyre-example-library main.cpp saxpy.spv)
target_link_libraries(vyre-example-library PRIVATE vyre::vyre)

add_executable(vyre-example-library-c saxpy.c)
target_link_libraries(vyre-example-library-c PRIVATE vyre::vyre)

set(matmul ${CMAKE_CURRENT_SOURCE_DIR}/../matmul.vyre)
add_custom_target(vyre-example-library-run
  COMMAND vyre-example-library-c
  COMMAND vyre-example-library saxpy.spv ${matmul}
  COMMAND vyre::vyre-run ${matmul} --in a=iota:2x3 --in b=iota:3x2 --out c=c.npy
  VERBATIM)
