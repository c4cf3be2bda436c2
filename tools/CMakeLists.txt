foreach(tool vyre-opt vyre-translate vyre-run)
  vyre_add_executable(${tool} SOURCES ${tool}.cpp USES Tools)
endforeach()
