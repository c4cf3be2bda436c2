find_package(GTest REQUIRED CONFIG)
add_custom_target(vyre-unittests)

