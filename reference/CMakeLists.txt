file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
kcts_add_registering_library(kcts_reference ${sources})
kcts_expose_folder(kcts_reference_objects)
target_link_libraries(kcts_reference_objects PUBLIC kcts_support OpenMP::OpenMP_CXX Boost::headers PRIVATE Eigen3::Eigen)
kcts_precompile(kcts_reference_objects contracts/op.hpp)
kcts_vectorise(numbers/bulk_rounding.cpp products/multiply_add.cpp products/tile_product.cpp tensors/tensor.cpp)
# Products are exact in f64, or are covered by the bounds, so fusing them is safe.
set_property(SOURCE products/multiply_add.cpp APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
