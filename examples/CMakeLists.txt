# These build inside the project, and outside it against an installed kcts.
cmake_minimum_required(VERSION 3.22)
project(kcts_examples LANGUAGES C CXX)
if(NOT TARGET kcts::headers)
  find_package(kcts REQUIRED)
endif()

# A CUDA program, unedited, on the emulator.
add_executable(row_amax_gfx942)
kcts_add_emulated_sources(row_amax_gfx942 SOURCES own_kernel/row_amax.cu ARCH gfx942)
add_executable(row_amax_sm_90)
kcts_add_emulated_sources(row_amax_sm_90 SOURCES own_kernel/row_amax.cu ARCH sm_90)

# A plug-in in C, for the cpu target.
add_library(c_plugin MODULE c_plugin/gather.c)
target_link_libraries(c_plugin PRIVATE kcts::headers)

# A plug-in with a CUDA kernel, for the emulated targets.
add_library(cuda_plugin MODULE)
kcts_add_emulated_sources(cuda_plugin SOURCES cuda_plugin/gather.cu)

# The same kernel, tested from its library's own GoogleTest program.
find_package(GTest)
if(GTest_FOUND)
  add_executable(gather_test cuda_plugin/gather_test.cpp)
  target_link_libraries(gather_test PRIVATE kcts::library GTest::gtest_main)
  kcts_add_emulated_sources(gather_test SOURCES cuda_plugin/gather.cu)
endif()

# And from a RapidCheck property.
find_package(rapidcheck)
if(GTest_FOUND AND rapidcheck_FOUND)
  add_executable(gather_property_test cuda_plugin/gather_property_test.cpp)
  target_link_libraries(gather_property_test PRIVATE kcts::library rapidcheck GTest::gtest_main)
  kcts_add_emulated_sources(gather_property_test SOURCES cuda_plugin/gather.cu)
endif()

# What `ctest` runs. The project itself has other tests of these programs.
if(PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_test(NAME c_plugin COMMAND kcts::kcts run --target cpu --impl $<TARGET_FILE:c_plugin>)
  if(GTest_FOUND)
    include(GoogleTest)
    gtest_discover_tests(gather_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  endif()
endif()
