vyre_add_library(IR
  SOURCES
    Builder.cpp
    Equality.cpp
    Evaluate.cpp
    Intrinsics.cpp
    Module.cpp
    Names.cpp
    Ops.cpp
    Rewriter.cpp
    Type.cpp
    Value.cpp
    Walk.cpp
  USES Support)
