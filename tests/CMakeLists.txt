find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(kcts_unit_tests ${sources})
target_compile_options(kcts_unit_tests PRIVATE -O0)
target_link_libraries(kcts_unit_tests PRIVATE kcts_cases kcts_tolerances kcts_headers GTest::gmock_main)
target_compile_definitions(kcts_unit_tests PRIVATE KCTS_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
gtest_discover_tests(kcts_unit_tests DISCOVERY_MODE PRE_TEST)
