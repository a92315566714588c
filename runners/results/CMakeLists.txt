file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kcts_results STATIC ${sources})
kcts_expose_folder(kcts_results)
target_link_libraries(kcts_results PUBLIC kcts_support nlohmann_json::nlohmann_json)
