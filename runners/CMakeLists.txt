# What a supervisor needs. It starts `kcts worker`, and holds no device code itself.
add_library(kcts_supervisor STATIC console.cpp expectations.cpp pool.cpp result.cpp results_file.cpp
                                   target.cpp triage.cpp worker_process.cpp)
kcts_expose_folder(kcts_supervisor)
target_link_libraries(kcts_supervisor PUBLIC kcts_cases_objects kcts_architectures Threads::Threads
                      PRIVATE nlohmann_json::nlohmann_json)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
add_executable(kcts main.cpp buffer.cpp devices.cpp execute.cpp implementation.cpp invocation.cpp
                    safetensors.cpp ${commands})
target_link_libraries(kcts PRIVATE kcts_supervisor kcts_cases kcts_tolerances kcts_device CLI11::CLI11
                                   nlohmann_json::nlohmann_json)
target_compile_definitions(kcts PRIVATE KCTS_VERSION="${PROJECT_VERSION}")
set_target_properties(kcts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Plug-ins that are built for the emulator call into this program's, so all of it must be there.
target_sources(kcts PRIVATE $<TARGET_OBJECTS:kcts_emulator>)
target_link_options(kcts PRIVATE LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
set_property(TARGET kcts PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.list)

# These spend their time in the compiler, on JSON and option parsing, and not at run time.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(${commands} result.cpp results_file.cpp safetensors.cpp worker_process.cpp
                            PROPERTIES COMPILE_OPTIONS -O1)
