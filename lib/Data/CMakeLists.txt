vyre_add_library(Data
  SOURCES
    Array.cpp
    ArrayBuilder.cpp
    ArrayIO.cpp
    Compare.cpp
    Convert.cpp
    Element.cpp
    Generate.cpp
    Json.cpp
    Literal.cpp
    Npy.cpp
    PersistentFile.cpp
    Pieces.cpp
    Print.cpp
    Raw.cpp
    Table.cpp
  USES IR
  LINKS nlohmann_json::nlohmann_json)
