# What `cmake --install` copies. No installed file names the prefix, so an installation can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME vyre)
set(data_folder ${CMAKE_INSTALL_DATADIR}/vyre)
set(manual_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/vyre)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vyre)
set(staging ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${staging})

# Each tool writes its own manual page and completion, from its table of options.
set(generated "")
foreach(tool ${VYRE_TOOLS})
  add_custom_command(OUTPUT ${staging}/${tool}.1 ${staging}/${tool}.bash
    COMMAND ${tool} --help-as=man > ${staging}/${tool}.1
    COMMAND ${tool} --help-as=bash > ${staging}/${tool}.bash
    DEPENDS ${tool}
    VERBATIM)
  list(APPEND generated ${staging}/${tool}.1)
  install(FILES ${staging}/${tool}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${staging}/${tool}.bash RENAME ${tool}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()
add_custom_target(vyre-installed-files ALL DEPENDS ${generated})
install(TARGETS ${VYRE_TOOLS} EXPORT vyreTargets)

if(TARGET vyre)
  add_dependencies(vyre-installed-files vyre vyre-python)
  install(TARGETS vyre EXPORT vyreTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES include/vyre/vyre.h include/vyre/vyre_c.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/vyre)

  # Debian's Python looks here under /usr. The package reaches the library through a link.
  set(python_folder lib/python3/dist-packages/vyre)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR
    BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}/${python_folder} OUTPUT_VARIABLE way_to_library)
  file(CREATE_LINK ${way_to_library}/libvyre.so.0 ${staging}/libvyre.so.0 SYMBOLIC)
  install(DIRECTORY python/vyre/ DESTINATION ${python_folder} PATTERN __pycache__ EXCLUDE)
  install(FILES ${staging}/libvyre.so.0 DESTINATION ${python_folder})
endif()

if(TARGET vyre-mpi)
  # The tools look here, from their own folder.
  cmake_path(SET module_folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/../lib/vyre)
  install(TARGETS vyre-mpi DESTINATION ${module_folder} COMPONENT mpi)
endif()

install(DIRECTORY examples docs/schemas utils/editors utils/lit
  DESTINATION ${data_folder} USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs DESTINATION ${manual_folder})
# The manual's links to the examples lead through this.
cmake_path(RELATIVE_PATH data_folder BASE_DIRECTORY ${manual_folder} OUTPUT_VARIABLE way_to_data)
file(CREATE_LINK ${way_to_data}/examples ${staging}/examples SYMBOLIC)
install(FILES README.md ${staging}/examples DESTINATION ${manual_folder})

configure_package_config_file(cmake/vyreConfig.cmake.in ${staging}/vyreConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS data_folder NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${staging}/vyreConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT vyreTargets NAMESPACE vyre:: DESTINATION ${package_folder})
install(FILES ${staging}/vyreConfig.cmake ${staging}/vyreConfigVersion.cmake cmake/VyreCompile.cmake
  DESTINATION ${package_folder})
