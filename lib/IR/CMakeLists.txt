vyre_add_library(IR
  SOURCES
    Attributes.cpp
    Builder.cpp
    Describe.cpp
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
