# The stand-ins for libcuda, libcudart and NVML.
include(Exports.cmake)
# They define functions that the headers call deprecated.
add_compile_options(-Wno-deprecated-declarations)

add_library(kcts_stand_in_common OBJECT errors.cpp)
target_include_directories(kcts_stand_in_common PUBLIC $<TARGET_PROPERTY:kcts_emulator_runtimes,INCLUDE_DIRECTORIES>)
target_include_directories(kcts_stand_in_common SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp)
kcts_add_stand_in(kcts_libcuda libcuda.so.1 ${sources})
target_link_libraries(kcts_libcuda PRIVATE kcts_stand_in_common)
kcts_export_driver(kcts_libcuda)
kcts_precompile(kcts_libcuda launch_attributes.hpp)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp)
list(FILTER sources EXCLUDE REGEX by_release)
add_library(kcts_libcudart_common OBJECT ${sources})
target_link_libraries(kcts_libcudart_common PRIVATE kcts_stand_in_common)
kcts_precompile(kcts_libcudart_common runtime/runtime.hpp launch_attributes.hpp)
foreach(version 12090 13000)
  math(EXPR release "${version} / 1000")
  kcts_add_stand_in(kcts_libcudart${release} libcudart.so.${release} runtime/by_release.cpp)
  target_compile_definitions(kcts_libcudart${release} PRIVATE KCTS_CUDART_VERSION=${version})
  target_link_libraries(kcts_libcudart${release} PRIVATE kcts_stand_in_common kcts_libcudart_common kcts_libcuda)
  kcts_export_runtime(kcts_libcudart${release} ${release})
endforeach()

kcts_add_stand_in(kcts_libnvidia_ml libnvidia-ml.so.1 nvml/nvml.cpp)
target_link_libraries(kcts_libnvidia_ml PRIVATE kcts_libcuda)
target_include_directories(kcts_libnvidia_ml PRIVATE $<TARGET_PROPERTY:kcts_emulator_runtimes,INCLUDE_DIRECTORIES>)
target_include_directories(kcts_libnvidia_ml SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
