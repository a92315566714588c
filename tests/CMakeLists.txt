find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
if(NOT KCTS_CUDA_INCLUDE)
  list(FILTER sources EXCLUDE REGEX "/cuda_fp8_test[.]cpp$")
endif()
add_executable(kcts_unit_tests ${sources})
target_compile_options(kcts_unit_tests PRIVATE -O0)
target_include_directories(kcts_unit_tests SYSTEM PRIVATE ${KCTS_CUDA_INCLUDE})
target_link_libraries(kcts_unit_tests PRIVATE kcts_cases kcts_tolerances kcts_headers rapidcheck GTest::gmock_main)
target_compile_definitions(kcts_unit_tests PRIVATE KCTS_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")

file(GLOB sources CONFIGURE_DEPENDS emulator/*.cpp)
file(GLOB kernels CONFIGURE_DEPENDS emulator/*.cu)
list(APPEND sources ../emulator/amdgpu/object/statements.cpp) # which the library hides
add_executable(kcts_emulator_tests ${sources})
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
kcts_add_emulated_sources(kcts_emulator_tests SOURCES ${kernels})
target_link_libraries(kcts_emulator_tests PRIVATE kcts_architectures GTest::gmock_main)

file(GLOB sources CONFIGURE_DEPENDS device/*.cpp)
add_executable(kcts_device_tests ${sources})
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
kcts_emulate_source(kcts_device_tests ${CMAKE_CURRENT_SOURCE_DIR}/device/launch_kernels.cu
                    ${CMAKE_CURRENT_BINARY_DIR}/launch_kernels.cu)
target_link_libraries(kcts_device_tests PRIVATE kcts_device GTest::gmock_main)

add_executable(kcts_conformance_tests conformance_main.cpp)
target_link_libraries(kcts_conformance_tests PRIVATE kcts::library GTest::gtest)

add_executable(kcts_header_tests plugins/rapidcheck_test.cpp)
target_compile_options(kcts_header_tests PRIVATE -O0)
target_link_libraries(kcts_header_tests PRIVATE kcts::library sound_plugin rapidcheck GTest::gmock_main)

foreach(program kcts_unit_tests kcts_emulator_tests kcts_device_tests kcts_conformance_tests
                kcts_header_tests)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${program})
endforeach()

# For the tests of the command line.
add_library(sound_plugin OBJECT ../examples/c_plugin/gather.c)
target_compile_definitions(sound_plugin PRIVATE kcts_plugin_entry=sound_plugin)
target_link_libraries(sound_plugin PUBLIC kcts::headers)
add_library(troubled_plugin MODULE plugins/troubled.c)
target_link_libraries(troubled_plugin PRIVATE sound_plugin)
add_executable(adapter_test plugins/adapter_test.cpp)
target_link_libraries(adapter_test PRIVATE kcts::library sound_plugin GTest::gtest_main)
target_compile_options(adapter_test PRIVATE -O0)
add_library(patterned_plugin MODULE)
kcts_add_emulated_sources(patterned_plugin SOURCES plugins/patterned.cu)
add_library(staged_cast MODULE)
kcts_add_emulated_sources(staged_cast SOURCES plugins/staged_cast.cu)

# A program with an op of its own. libkcts.so hides the C++ interface, so this links its parts.
add_executable(own_op_program plugins/own_op.cpp)
target_link_libraries(own_op_program PRIVATE kcts_library_objects kcts_engine)
target_compile_options(own_op_program PRIVATE -O0)

# One plug-in, with the header of the first release and with today's.
add_library(widen_as_built MODULE released/widen.c)
target_include_directories(widen_as_built SYSTEM PRIVATE released/include ${KCTS_DLPACK_INCLUDE})
add_library(widen_rebuilt MODULE released/widen.c)
target_link_libraries(widen_rebuilt PRIVATE kcts::headers)
add_executable(widen_test released/widen.c released/widen_test.cpp)
target_link_libraries(widen_test PRIVATE kcts::library GTest::gtest)
target_compile_options(widen_test PRIVATE -O0)

if(KCTS_HAS_HIP)
  add_library(fake_hip_runtime MODULE hip/fake_runtime.cpp)
  target_include_directories(fake_hip_runtime SYSTEM PRIVATE ${KCTS_HIP_INCLUDE})
  target_compile_definitions(fake_hip_runtime PRIVATE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
  target_link_libraries(fake_hip_runtime PRIVATE sound_plugin)
  set_target_properties(fake_hip_runtime PROPERTIES OUTPUT_NAME amdhip64 CXX_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY fake_rocm/lib)
endif()

if(KCTS_HAS_CUDA)
  add_subdirectory(exec)
  add_subdirectory(ptx/programs)
endif()
add_subdirectory(fuzz)
add_subdirectory(primitives)
add_subdirectory(properties)
