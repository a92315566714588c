# Builds the kernels for real GPUs, and embeds the results as builtin_images() and hopper_images().

set(all_kernels ${CMAKE_CURRENT_BINARY_DIR}/all_kernels.cu)
list(TRANSFORM kcts_op_sources REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT ${all_kernels} CONTENT "@includes@" @ONLY)
set(kernel_includes -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_BINARY_DIR}/layers/device)
# The GPUs' compilers search only /usr/include. They are given DLPack alone, as the folder that it
# is in may also hold a conda environment's own CUDA or C++ headers.
if(NOT KCTS_DLPACK_INCLUDE STREQUAL /usr/include)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/layers/dlpack)
  file(CREATE_LINK ${KCTS_DLPACK_INCLUDE}/dlpack ${PROJECT_BINARY_DIR}/layers/dlpack/dlpack SYMBOLIC)
  list(APPEND kernel_includes -I${PROJECT_BINARY_DIR}/layers/dlpack)
endif()

set(image_files "")
set(image_definitions "")
set(image_entries "")
set(hopper_entries "")
macro(kcts_embed_file name path)
  list(APPEND image_files ${path})
  string(APPEND image_definitions "extern \"C\" const char kcts_image_${name}[];\n"
         "asm(R\"(.pushsection .rodata\n.balign 4096\nkcts_image_${name}: .incbin \"${path}\"\n.popsection)\");\n")
endmacro()
macro(kcts_embed_image arch path)
  kcts_embed_file(${arch} ${path})
  string(APPEND image_entries "{\"${arch}\", kcts_image_${arch}}, ")
endmacro()

if(KCTS_CUDA)
  find_package(CUDAToolkit 12.0)
endif()
if(KCTS_CUDA AND CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(CMAKE_CUDA_ARCHITECTURES "80-virtual;90" CACHE STRING "NVIDIA architectures to build kernels for")
  set(codes "")
  foreach(arch IN LISTS CMAKE_CUDA_ARCHITECTURES)
    if(NOT arch MATCHES "^([0-9]+[af]?)(-real|-virtual)?$")
      message(FATAL_ERROR "CMAKE_CUDA_ARCHITECTURES: '${arch}' is not like 90, 90-real or 80-virtual")
    endif()
    if(NOT CMAKE_MATCH_2 STREQUAL -virtual)
      list(APPEND codes -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
    endif()
    if(NOT CMAKE_MATCH_2 STREQUAL -real)
      list(APPEND codes -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
    endif()
  endforeach()
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 ${kernel_includes}
      $<$<BOOL:${KCTS_WARNINGS_AS_ERRORS}>:--Werror=all-warnings> -diag-suppress=177)
  set(nvcc_command ${nvcc} ${codes})
  function(kcts_add_fatbin fatbin source what)
    add_custom_command(
      OUTPUT ${fatbin}
      COMMAND ${ARGN} -fatbin -lineinfo -MD -MF ${fatbin}.d ${source} -o ${fatbin}
      DEPENDS ${source}
      DEPFILE ${fatbin}.d
      COMMENT "Building the kernels for ${what}"
      COMMAND_EXPAND_LISTS VERBATIM)
  endfunction()
  set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
  kcts_add_fatbin(${fatbin} ${all_kernels} "CUDA architectures ${CMAKE_CUDA_ARCHITECTURES}" ${nvcc_command})
  kcts_embed_image(cuda ${fatbin})
  target_sources(kcts_device_objects PRIVATE backends/cuda.cpp backends/cuda_driver.cpp)
  if(codes MATCHES "code=sm_90")
    set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/hopper.fatbin)
    kcts_add_fatbin(${fatbin} ${CMAKE_CURRENT_SOURCE_DIR}/hopper/kernels.cu "Hopper alone" ${nvcc}
                    -gencode=arch=compute_90a,code=sm_90a)
    kcts_embed_file(hopper ${fatbin})
    set(hopper_entries "{\"cuda\", kcts_image_hopper}, ")
    kcts_emulate_source(kcts_device_objects ${CMAKE_CURRENT_SOURCE_DIR}/hopper/launcher.cu
                        ${CMAKE_CURRENT_BINARY_DIR}/hopper/launcher)
    target_sources(kcts_device_objects PRIVATE hopper/tile_map.cpp)
  endif()
  target_include_directories(kcts_device_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set(KCTS_CUDA_INCLUDE ${CUDAToolkit_INCLUDE_DIRS} PARENT_SCOPE)
  # Scales for rows and columns came to cuBLASLt in 12.9.
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.9 AND TARGET CUDA::cublasLt)
    set(has_cuda_libraries ON)
  endif()
else()
  message(STATUS "Building without the CUDA back end")
endif()

if(KCTS_HIP)
  include(${CMAKE_CURRENT_LIST_DIR}/AmdImages.cmake)
endif()

if(has_cuda_libraries OR has_hip_fp8)
  add_subdirectory(vendor)
  set(KCTS_VENDOR_TARGET kcts_vendor PARENT_SCOPE)
endif()

set(images ${CMAKE_CURRENT_BINARY_DIR}/images.cpp)
file(CONFIGURE OUTPUT ${images} @ONLY CONTENT [[
#include "device/kernels/registry.hpp"
@image_definitions@
const kcts_image* kcts::builtin_images() {
  static const kcts_image images[] = {@image_entries@{nullptr, nullptr}};
  return images;
}
const kcts_image* kcts::hopper_images() {
  static const kcts_image images[] = {@hopper_entries@{nullptr, nullptr}};
  return images;
}
]])
set_source_files_properties(${images} PROPERTIES OBJECT_DEPENDS "${image_files}")
target_sources(kcts_device_objects PRIVATE ${images})
