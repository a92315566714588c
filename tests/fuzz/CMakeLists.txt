# Objects in every build of the tests, so that they stay compiled and linted. ci/fuzz links them.
add_library(kcts_fuzz_objects OBJECT amd_listing.cpp case_text.cpp code_object.cpp fat_binary.cpp ptx.cpp safetensors.cpp)
target_link_libraries(kcts_fuzz_objects PRIVATE kcts_engine_objects)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzz_case_text case_text.cpp)
  target_link_libraries(fuzz_case_text PRIVATE kcts_cases -fsanitize=fuzzer)

  set(tensors ${PROJECT_SOURCE_DIR}/runners/engine/tensors)
  add_executable(fuzz_safetensors safetensors.cpp ${tensors}/safetensors.cpp ${tensors}/draft_file.cpp)
  target_include_directories(fuzz_safetensors PRIVATE ${PROJECT_BINARY_DIR}/layers/runners-engine)
  target_link_libraries(fuzz_safetensors PRIVATE kcts_reference nlohmann_json::nlohmann_json -fsanitize=fuzzer)

  add_executable(fuzz_fat_binary fat_binary.cpp ${PROJECT_SOURCE_DIR}/emulator/runtimes/fat_binary.cpp)
  target_include_directories(fuzz_fat_binary PRIVATE ${PROJECT_BINARY_DIR}/layers/emulator-runtimes)
  target_link_libraries(fuzz_fat_binary PRIVATE kcts_support ${KCTS_LZ4} ${KCTS_ZSTD} -fsanitize=fuzzer)

  # Not the shared library, which defines the sanitizers' hooks for kernels.
  add_executable(fuzz_ptx ptx.cpp)
  target_link_libraries(fuzz_ptx PRIVATE kcts_emulator_ptx kcts_emulator_isa kcts_emulator_waves kcts_emulator_checks
                        kcts_emulator_machine -fsanitize=fuzzer)

  add_executable(fuzz_code_object code_object.cpp)
  target_link_libraries(fuzz_code_object PRIVATE kcts_emulator_amdgpu kcts_emulator_isa kcts_emulator_waves
                        kcts_emulator_checks kcts_emulator_machine -fsanitize=fuzzer)

  add_executable(fuzz_amd_listing amd_listing.cpp ${PROJECT_SOURCE_DIR}/emulator/amdgpu/object/statements.cpp)
  target_include_directories(fuzz_amd_listing PRIVATE ${PROJECT_BINARY_DIR}/layers/emulator-amdgpu)
  target_link_libraries(fuzz_amd_listing PRIVATE kcts_support -fsanitize=fuzzer)
endif()
