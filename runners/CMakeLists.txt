# What the command and the library share: a worker, and the judging of users' tensors.
file(GLOB shared CONFIGURE_DEPENDS engine/*.cpp engine/probe/*.cpp engine/tensors/*.cpp engine/worker/*.cpp
     results/result.cpp results/verdict.cpp)
kcts_add_registering_library(kcts_worker ${shared})
kcts_expose_folder(kcts_worker_objects)
target_link_libraries(kcts_worker_objects PUBLIC kcts_cases_objects kcts_tolerances kcts_device_objects
                      Threads::Threads nlohmann_json::nlohmann_json)
target_link_libraries(kcts_worker INTERFACE kcts_cases kcts_device)
kcts_precompile(kcts_worker_objects ../reference/contracts/op.hpp <filesystem>)
# Plug-ins that are built for the emulator call into the worker's, so all of it must be there.
target_sources(kcts_worker INTERFACE $<TARGET_OBJECTS:kcts_emulator>)

# The program does not use the library, so that it can be copied to a GPU machine alone.
file(GLOB supervisor CONFIGURE_DEPENDS cli/*.cpp cli/commands/*.cpp engine/supervisor/*.cpp reports/*.cpp results/*.cpp)
list(REMOVE_ITEM supervisor ${shared})
add_executable(kcts ${supervisor})
add_executable(kcts::kcts ALIAS kcts)
target_compile_definitions(kcts PRIVATE KCTS_VERSION="${PROJECT_VERSION}")
target_link_libraries(kcts PRIVATE kcts_worker kcts_search CLI11::CLI11)
kcts_embed(kcts embedded_style ${CMAKE_CURRENT_SOURCE_DIR}/reports/report.css)
set(patterns arch/*.?pp arch/*.toml emulator/*.?pp device/*.cu device/*.cuh device/*.?pp device/*.cmake include/*.h include/*.hpp
             reference/*.?pp runners/*.?pp support/*.?pp cases/*.?pp tolerances/*.?pp tolerances/*.toml)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB_RECURSE digested CONFIGURE_DEPENDS ${patterns})
list(JOIN digested "\n" lines)
file(CONFIGURE OUTPUT digested.txt CONTENT "@lines@" @ONLY)
add_custom_command(
  OUTPUT source_digest.cpp
  COMMAND ${CMAKE_COMMAND} -DLIST=digested.txt -DOUTPUT=source_digest.cpp -P ${PROJECT_SOURCE_DIR}/cmake/SourceDigest.cmake
  DEPENDS ${digested} ${CMAKE_CURRENT_BINARY_DIR}/digested.txt
  VERBATIM)
target_sources(kcts PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/source_digest.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/source_digest.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
kcts_precompile(kcts cli/console.hpp <filesystem>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/cli/exports.list)
target_link_options(kcts PRIVATE LINKER:--dynamic-list=${exports})
set_target_properties(kcts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports}
                      INSTALL_RPATH "$ORIGIN;$ORIGIN/../${CMAKE_INSTALL_LIBDIR}" BUILD_RPATH "$ORIGIN")

add_library(kcts_library SHARED library/library.cpp)
add_library(kcts::library ALIAS kcts_library)
target_link_libraries(kcts_library PUBLIC kcts_headers PRIVATE kcts_worker)
target_compile_definitions(kcts_library INTERFACE KCTS_PROGRAM="$<TARGET_FILE:kcts::kcts>")
target_link_options(kcts_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/library.map
                    LINKER:-Bsymbolic-functions)
set_target_properties(kcts_library PROPERTIES OUTPUT_NAME kcts EXPORT_NAME library
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/kcts)

# These spend their time in the compiler, on JSON and option parsing, and not at run time.
list(FILTER shared EXCLUDE REGEX "/(buffer|dlpack)[.]cpp$")
set_source_files_properties(${shared} ${supervisor} PROPERTIES COMPILE_OPTIONS -O1)
list(FILTER supervisor INCLUDE REGEX "/cli/main|/commands/|/reports/(html|junit|markdown)")
set_source_files_properties(${supervisor} PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
