file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/eigen_product[.]cpp$")
kcts_add_registering_library(kcts_reference ${sources})
kcts_expose_folder(kcts_reference_objects)
target_link_libraries(kcts_reference_objects PUBLIC kcts_support OpenMP::OpenMP_CXX Boost::headers PRIVATE Eigen3::Eigen hwy::hwy)
kcts_precompile(kcts_reference_objects contracts/op.hpp <cmath> <thread>)
# An op's own file is mostly its signature and its checks. The loops that it calls lie elsewhere.
file(GLOB ops CONFIGURE_DEPENDS ops/*.cpp basics/*.cpp quantizers/presets.cpp)
set_source_files_properties(${ops} PROPERTIES COMPILE_OPTIONS -O1)
kcts_vectorise(numbers/bulk_rounding.cpp products/tiles.cpp tensors/tensor.cpp)

# Eigen's matrix product, for one member of `Isa` and with the compiler options that follow.
# Products are exact in f64, or are covered by the bounds, so fusing them is safe.
function(kcts_add_eigen_product isa)
  add_library(kcts_eigen_${isa} STATIC products/eigen_product.cpp)
  kcts_expose_folder(kcts_eigen_${isa})
  target_compile_definitions(kcts_eigen_${isa} PRIVATE KCTS_ISA=${isa} Eigen=Eigen_${isa})
  target_compile_options(kcts_eigen_${isa} PRIVATE -O2 -ffp-contract=fast ${ARGN})
  target_link_libraries(kcts_eigen_${isa} PRIVATE Eigen3::Eigen)
  target_link_libraries(kcts_reference_objects PRIVATE kcts_eigen_${isa})
endfunction()

kcts_add_eigen_product(baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  kcts_add_eigen_product(avx2 -mavx2 -mfma)
  # GCC 12 warns about the values that its own AVX-512 intrinsics leave undefined on purpose.
  kcts_add_eigen_product(avx512 -mavx512f -mavx512dq -mavx512vl -mfma $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()
