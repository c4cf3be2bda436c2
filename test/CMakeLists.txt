find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(VYRE_LIT NAMES lit.py lit llvm-lit REQUIRED
  HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit ${LLVM_TOOLS_BINARY_DIR}
  PATHS ENV PATH)

set(has_library False)
if(VYRE_BUILD_LIBRARY)
  set(has_library True)
endif()
set(installs False)
set(installed_files "")
if(VYRE_INSTALL AND VYRE_BUILD_LIBRARY)
  set(installs True)
  set(installed_files vyre-installed-files)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(vyre-lit.in ${PROJECT_BINARY_DIR}/bin/vyre-lit @ONLY)

set(suites ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_BINARY_DIR}/unittests)
add_custom_target(check-vyre
  COMMAND ${PROJECT_BINARY_DIR}/bin/vyre-lit -sv ${suites}
  DEPENDS vyre-fuzz vyre-fuzz-readers vyre-opt vyre-translate vyre-run vyre-example-host vyre-unittests
    ${installed_files} $<TARGET_NAME_IF_EXISTS:vyre-python>
  USES_TERMINAL)
add_test(NAME vyre COMMAND ${PROJECT_BINARY_DIR}/bin/vyre-lit -sv ${suites})
