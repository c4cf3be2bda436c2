vyre_add_unittest(Transforms
  SOURCES
    VariantsTest.cpp
  USES Tools)
target_include_directories(TransformsTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
