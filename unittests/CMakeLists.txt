find_package(GTest REQUIRED CONFIG)
add_custom_target(vyre-unittests)

add_subdirectory(Support)
add_subdirectory(Data)
add_subdirectory(IR)
add_subdirectory(Plan)
