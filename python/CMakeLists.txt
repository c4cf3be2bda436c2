# BUILD/python is the package as Python imports it, and a project that pip can install.

file(GLOB sources CONFIGURE_DEPENDS vyre/*.py vyre/py.typed)
string(TOLOWER ${CMAKE_SYSTEM_NAME}_${CMAKE_SYSTEM_PROCESSOR} VYRE_WHEEL_PLATFORM)
configure_file(pyproject.toml.in pyproject.toml @ONLY)

set(package ${CMAKE_CURRENT_BINARY_DIR}/vyre)
add_custom_command(OUTPUT ${package}/libvyre.so.0
  COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_SONAME_FILE:vyre> -DPACKAGE=${package}
    "-DSOURCES=${sources}" -P ${CMAKE_CURRENT_SOURCE_DIR}/Stage.cmake
  DEPENDS vyre ${sources} Stage.cmake
  COMMENT "Staging the Python package"
  VERBATIM)
add_custom_target(vyre-python ALL DEPENDS ${package}/libvyre.so.0)

find_package(Python3 COMPONENTS Interpreter QUIET)
if(Python3_FOUND)
  add_custom_target(vyre-wheel
    COMMAND ${CMAKE_COMMAND} -DPROJECT=${CMAKE_CURRENT_BINARY_DIR} -DPYTHON=${Python3_EXECUTABLE}
      -DSTRIP=${CMAKE_STRIP} -DDESTINATION=${PROJECT_BINARY_DIR}/packages
      -P ${CMAKE_CURRENT_SOURCE_DIR}/Wheel.cmake
    VERBATIM)
  add_dependencies(vyre-wheel vyre-python)
endif()
