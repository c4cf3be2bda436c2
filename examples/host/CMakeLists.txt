# A project that uses none of vyre's libraries: Vulkan and the ABI are all that a host needs.
cmake_minimum_required(VERSION 3.22)
project(vyre-example-host LANGUAGES CXX)

find_package(Vulkan 1.2 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_executable(vyre-example-host Dispatch.cpp Expressions.cpp Gpu.cpp Steps.cpp Values.cpp main.cpp)
target_compile_features(vyre-example-host PRIVATE cxx_std_20)
target_link_libraries(vyre-example-host PRIVATE Vulkan::Vulkan nlohmann_json::nlohmann_json)
