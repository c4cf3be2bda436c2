# Fills the folder PACKAGE with SOURCES, with LIBRARY, and with the shared libraries of that which
# another machine may lack.

file(REMOVE_RECURSE ${PACKAGE})
file(COPY ${SOURCES} DESTINATION ${PACKAGE})
file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${LIBRARY} RESOLVED_DEPENDENCIES_VAR needed
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|z|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
foreach(library ${needed} ${LIBRARY})
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${PACKAGE}/${name})
endforeach()
