vyre_add_library(Format
  SOURCES
    Digest.cpp
    JsonDecoder.cpp
    JsonEncoder.cpp
    JsonParser.cpp
    JsonPrinter.cpp
    JsonSignature.cpp
  USES Analysis)
