# The program does not use the library, so that it can be copied to a GPU machine alone.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(kcts ${sources})
add_executable(kcts::kcts ALIAS kcts)
kcts_expose_folder(kcts)
target_compile_definitions(kcts PRIVATE KCTS_VERSION="${PROJECT_VERSION}")
target_compile_options(kcts PRIVATE -O0)
target_link_libraries(kcts PRIVATE kcts_engine kcts_supervisor kcts_reports CLI11::CLI11)
kcts_precompile(kcts console.hpp shared_options.hpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
target_link_options(kcts PRIVATE LINKER:--dynamic-list=${exports})
set_target_properties(kcts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports}
                      INSTALL_RPATH "$ORIGIN;$ORIGIN/../${CMAKE_INSTALL_LIBDIR}" BUILD_RPATH "$ORIGIN")
