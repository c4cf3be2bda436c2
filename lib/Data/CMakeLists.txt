vyre_add_library(Data
  SOURCES
    Array.cpp
    ArrayBuilder.cpp
    ArrayIO.cpp
    Compare.cpp
    Convert.cpp
    DataFile.cpp
    Element.cpp
    Generate.cpp
    Json.cpp
    Literal.cpp
    Npy.cpp
    Npz.cpp
    PersistentFile.cpp
    Pieces.cpp
    Png.cpp
    Print.cpp
    Raw.cpp
    Table.cpp
    TableCells.cpp
    TableHeading.cpp
    Zip.cpp
  USES IR
  LINKS nlohmann_json::nlohmann_json ${VYRE_PNG_AND_Z})

target_include_directories(VyreData SYSTEM PRIVATE ${PNG_INCLUDE_DIRS})
