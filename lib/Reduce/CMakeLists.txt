vyre_add_library(Reduce
  SOURCES
    Edits.cpp
    Reduce.cpp
  USES Analysis)
