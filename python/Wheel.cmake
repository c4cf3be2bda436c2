# Has PYTHON make a wheel of the folder PROJECT in DESTINATION, with a library that STRIP has thinned.

# pip builds inside the project, so it gets a copy.
set(copy ${DESTINATION}/wheel-project)
file(REMOVE_RECURSE ${copy})
file(COPY ${PROJECT}/vyre ${PROJECT}/pyproject.toml DESTINATION ${copy})
execute_process(COMMAND ${STRIP} ${copy}/vyre/libvyre.so.0 COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${PYTHON} -m pip wheel --quiet --no-index --no-deps --no-build-isolation
  --no-cache-dir --wheel-dir ${DESTINATION} ${copy} COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${copy})
