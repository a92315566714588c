file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(commit ${CMAKE_CURRENT_BINARY_DIR}/commit.cpp)
add_custom_target(
  kcts_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit} -P ${PROJECT_SOURCE_DIR}/cmake/Commit.cmake
  BYPRODUCTS ${commit}
  COMMENT "Reading the commit"
  VERBATIM)
set_source_files_properties(${commit} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_executable(kcts ${sources} ${commit})
add_dependencies(kcts kcts_commit)
add_executable(kcts::kcts ALIAS kcts)
kcts_expose_folder(kcts)
target_compile_definitions(kcts PRIVATE KCTS_VERSION="${PROJECT_VERSION}")
target_compile_options(kcts PRIVATE -O0)
target_link_libraries(kcts PRIVATE kcts_engine kcts_supervisor kcts_reports CLI11::CLI11)
kcts_unite(kcts)
set_target_properties(kcts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}" BUILD_RPATH "$ORIGIN")
