file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kcts_library_objects OBJECT ${sources})
kcts_expose_folder(kcts_library_objects)
kcts_unite(kcts_library_objects)
target_link_libraries(kcts_library_objects PUBLIC kcts_headers kcts_engine_objects kcts_traces)

add_library(kcts_library SHARED)
add_library(kcts::library ALIAS kcts_library)
target_link_libraries(kcts_library PUBLIC kcts_headers PRIVATE kcts_library_objects kcts_engine)
target_compile_definitions(kcts_library INTERFACE KCTS_PROGRAM="$<TARGET_FILE:kcts::kcts>")
target_link_options(kcts_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library.map
                    LINKER:-Bsymbolic-functions)
set_target_properties(kcts_library PROPERTIES OUTPUT_NAME kcts EXPORT_NAME library INSTALL_RPATH "$ORIGIN")
