file(GLOB sources CONFIGURE_DEPENDS *.cpp ops/*.cpp)
kcts_add_registering_library(kcts_reference ${sources})
kcts_expose_folder(kcts_reference_objects)
target_link_libraries(kcts_reference_objects PUBLIC kcts_support OpenMP::OpenMP_CXX PRIVATE Eigen3::Eigen)
