foreach(tool ${VYRE_TOOLS})
  vyre_add_executable(${tool} SOURCES ${tool}.cpp USES Tools)
  add_executable(vyre::${tool} ALIAS ${tool})
endforeach()
