vyre_add_library(Data
  SOURCES
    Archive.cpp
    Array.cpp
    ArrayBuilder.cpp
    ArrayIO.cpp
    Columns.cpp
    Compare.cpp
    Convert.cpp
    Csv.cpp
    DataFile.cpp
    DataReader.cpp
    Element.cpp
    Exif.cpp
    Generate.cpp
    Jpeg.cpp
    Json.cpp
    Literal.cpp
    Npy.cpp
    NpyHeader.cpp
    Npz.cpp
    PersistentFile.cpp
    Pieces.cpp
    Png.cpp
    Print.cpp
    Raw.cpp
    Records.cpp
    Safetensors.cpp
    SharedFile.cpp
    Table.cpp
    TableCells.cpp
    TableHeading.cpp
    TableNumbers.cpp
    Zip.cpp
    ZipWriter.cpp
  USES IR
  LINKS nlohmann_json::nlohmann_json ${VYRE_CODECS})

target_include_directories(VyreData SYSTEM PRIVATE ${PNG_INCLUDE_DIRS} ${JPEG_INCLUDE_DIRS})
