file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kcts-rewrite ${sources})
add_executable(kcts::rewrite ALIAS kcts-rewrite)
target_include_directories(kcts-rewrite PRIVATE ${KCTS_INCLUDE})
