add_subdirectory(Support)
add_subdirectory(IR)
