# Finds the CUDA toolkit. If the back end can be built, this sets:
#
#   KCTS_HAS_CUDA   ON
#   nvcc            the compiler, with the options that every use of it has
#   cuda_codes      its options for CMAKE_CUDA_ARCHITECTURES
#   hopper_code     its options for Hopper's own kernels, if those include machine code for sm_90

# `kcts compile` needs these in any build.
set(nvcc_flags -std=c++20 -diag-suppress=177)
set(nvcc_image_flags -fatbin -lineinfo)

set(KCTS_HAS_CUDA OFF CACHE INTERNAL "")
if(KCTS_CUDA STREQUAL "OFF")
  kcts_summarise("CUDA back end" "not built, as KCTS_CUDA is OFF")
  return()
endif()

find_package(CUDAToolkit 12.0 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  kcts_do_without(KCTS_CUDA "CUDA back end" "no CUDA toolkit of version 12.0 or later was found"
                  "Install NVIDIA's toolkit, and put its nvcc on PATH or set CUDAToolkit_ROOT")
  return()
endif()

set(CMAKE_CUDA_ARCHITECTURES "80-virtual;89-virtual;90" CACHE STRING "NVIDIA architectures to build kernels for")
set(cuda_codes "")
foreach(arch IN LISTS CMAKE_CUDA_ARCHITECTURES)
  if(NOT arch MATCHES "^([0-9]+[af]?)(-real|-virtual)?$")
    message(FATAL_ERROR "CMAKE_CUDA_ARCHITECTURES: '${arch}' is not like 90, 90-real or 80-virtual")
  endif()
  if(NOT CMAKE_MATCH_2 STREQUAL -virtual)
    list(APPEND cuda_codes -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
  endif()
  if(NOT CMAKE_MATCH_2 STREQUAL -real)
    list(APPEND cuda_codes -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
  endif()
endforeach()
if(cuda_codes MATCHES "code=sm_90")
  set(hopper_code -gencode=arch=compute_90a,code=sm_90a -gencode=arch=compute_90a,code=compute_90a)
endif()

set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} ${nvcc_flags})
if(KCTS_WARNINGS_AS_ERRORS)
  list(APPEND nvcc --Werror=all-warnings)
endif()

set(KCTS_HAS_CUDA ON CACHE INTERNAL "")
list(JOIN CMAKE_CUDA_ARCHITECTURES ", " names)
kcts_summarise("CUDA back end" "CUDA ${CUDAToolkit_VERSION}, with kernels for ${names}")
