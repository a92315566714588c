file(GLOB sources CONFIGURE_DEPENDS *.cpp ops/*.cpp)
kcts_add_registering_library(kcts_reference ${sources})
kcts_expose_folder(kcts_reference_objects)
target_link_libraries(kcts_reference_objects PUBLIC kcts_support OpenMP::OpenMP_CXX Boost::headers PRIVATE Eigen3::Eigen)
kcts_precompile(kcts_reference_objects op.hpp)
kcts_vectorise(bulk_rounding.cpp multiply_add.cpp tensor.cpp tile_product.cpp)
# Products are exact in f64, or are covered by the bounds, so fusing them is safe.
set_property(SOURCE multiply_add.cpp APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
