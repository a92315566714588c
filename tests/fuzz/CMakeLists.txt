# Objects in every build of the tests, so that they stay compiled and linted. ci/fuzz links them.
add_library(kcts_fuzz_objects OBJECT case_text.cpp safetensors.cpp)
target_link_libraries(kcts_fuzz_objects PRIVATE kcts_engine_objects)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzz_case_text case_text.cpp)
  target_link_libraries(fuzz_case_text PRIVATE kcts_cases -fsanitize=fuzzer)
  add_executable(fuzz_safetensors safetensors.cpp ${PROJECT_SOURCE_DIR}/runners/safetensors.cpp
                 ${PROJECT_SOURCE_DIR}/runners/draft_file.cpp)
  target_include_directories(fuzz_safetensors PRIVATE ${PROJECT_BINARY_DIR}/layers/runners)
  target_link_libraries(fuzz_safetensors PRIVATE kcts_reference nlohmann_json::nlohmann_json -fsanitize=fuzzer)
endif()
