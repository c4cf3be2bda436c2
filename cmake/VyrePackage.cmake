# What CPack makes of an installation: a tarball, and packages for Debian and Ubuntu.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
string(TOLOWER vyre-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}
  CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_CONTACT "The vyre project" CACHE STRING "The maintainer of the packages")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# The MPI module is a package of its own, so that only its users get MPI.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

set(CPACK_DEBIAN_VYRE_PACKAGE_NAME vyre)
set(CPACK_DEBIAN_VYRE_DESCRIPTION "A compiler and a runner for plainly written kernels, which give
one defined result on every Vulkan device. With a library for C, C++ and Python, and a manual.")
# The loader is opened at run time, where dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_VYRE_PACKAGE_DEPENDS libvulkan1)
set(CPACK_DEBIAN_VYRE_PACKAGE_RECOMMENDS "mesa-vulkan-drivers | vulkan-icd")
set(CPACK_DEBIAN_VYRE_PACKAGE_SUGGESTS "python3-numpy, vulkan-validationlayers, vyre-mpi")

set(CPACK_DEBIAN_MPI_DESCRIPTION "The module with which vyre-run works under mpirun.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "vyre (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS openmpi-bin)

include(CPack)
