vyre_add_library(Analysis
  SOURCES
    Statistics.cpp
  USES IR)
