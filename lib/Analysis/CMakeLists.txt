vyre_add_library(Analysis
  SOURCES
    BodyVerifier.cpp
    Claims.cpp
    Cuts.cpp
    Elements.cpp
    IntegerModel.cpp
    IntrinsicChecker.cpp
    Launches.cpp
    PipelineVerifier.cpp
    Polynomial.cpp
    Prover.cpp
    Ranges.cpp
    Statistics.cpp
    TypeChecker.cpp
    Uniformity.cpp
    Verifier.cpp
  USES IR)
