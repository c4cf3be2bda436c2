# It uses none of vyre's libraries: Vulkan and the ABI are all that a host needs.
vyre_add_executable(vyre-example-host
  SOURCES
    Gpu.cpp
    Values.cpp
    main.cpp
  LINKS Vulkan::Vulkan nlohmann_json::nlohmann_json)

# The members of a Vulkan structure that are not named are meant to be zero.
target_compile_options(vyre-example-host PRIVATE -Wno-missing-field-initializers)
