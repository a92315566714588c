add_library(kcts_support STATIC abridge.cpp error.cpp loaded_libraries.cpp quantities.cpp text.cpp toml.cpp toml_edit.cpp)
kcts_expose_folder(kcts_support)
target_link_libraries(kcts_support PUBLIC fmt::fmt tomlplusplus::tomlplusplus)
kcts_unite(kcts_support)
