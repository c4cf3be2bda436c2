vyre_add_unittest(Api SOURCES ApiTest.cpp LINKS vyre::vyre)
