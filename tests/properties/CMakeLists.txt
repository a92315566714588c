# There is no precompiled header, because clang-tidy reads these flags and cannot use one.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kcts_property_tests ${sources})
target_compile_options(kcts_property_tests PRIVATE -O0)
target_link_libraries(kcts_property_tests PRIVATE kcts_reference kcts_traces rapidcheck hwy::hwy GTest::gtest)
gtest_discover_tests(kcts_property_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS kcts_property_tests)
