# The HIP back end, and a code object for each architecture. Included by GpuImages.cmake.

set(rocm_roots $ENV{ROCM_PATH} /opt/rocm)
find_path(KCTS_HIP_INCLUDE hip/hip_runtime_api.h HINTS ${rocm_roots} PATH_SUFFIXES include)
if(NOT KCTS_HIP_INCLUDE)
  if(CMAKE_HIP_ARCHITECTURES)
    message(FATAL_ERROR "CMAKE_HIP_ARCHITECTURES needs HIP's headers: install ROCm or libamdhip64-dev, or set KCTS_HIP=OFF")
  endif()
  message(STATUS "Building without the HIP back end")
  return()
endif()
target_sources(kcts_device_objects PRIVATE backends/hip.cpp)
# Naming the system's own folder again would break the standard library's #include_next.
set(hip_includes "")
if(NOT KCTS_HIP_INCLUDE IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  set(hip_includes -isystem ${KCTS_HIP_INCLUDE})
endif()
set_source_files_properties(backends/hip.cpp PROPERTIES COMPILE_OPTIONS "${hip_includes}"
                            COMPILE_DEFINITIONS "__HIP_PLATFORM_AMD__;__HIP_DISABLE_CPP_FUNCTIONS__")

find_program(KCTS_HIP_COMPILER NAMES amdclang++ clang++-22 clang++-21 clang++-20 clang++-19 clang++
             HINTS ${rocm_roots} PATH_SUFFIXES bin llvm/bin)

# Whether hip_fp8.h compiles as HIP, only as C++ or not at all depends on its version and on the
# compiler's. None may break the build, so try it.
if(KCTS_HIP_COMPILER AND EXISTS ${KCTS_HIP_INCLUDE}/hip/hip_fp8.h)
  foreach(language "-xhip;--offload-host-only;-nogpulib;--rocm-path=${KCTS_HIP_INCLUDE}/.." "-D__HIP_PLATFORM_AMD__")
    set(hip_fp8_command ${KCTS_HIP_COMPILER} ${language} -std=c++20 -fPIC ${kernel_includes} ${hip_includes})
    execute_process(COMMAND ${hip_fp8_command} -fsyntax-only ${CMAKE_CURRENT_SOURCE_DIR}/vendor/hip_cast.cpp
                    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(status EQUAL 0)
      set(has_hip_fp8 ON)
      break()
    endif()
  endforeach()
  if(NOT has_hip_fp8)
    message(STATUS "Building --impl vendor without hip_fp8.h: ${KCTS_HIP_COMPILER} cannot compile its mapping")
  endif()
endif()

set(architectures ${CMAKE_HIP_ARCHITECTURES})
if(NOT DEFINED CMAKE_HIP_ARCHITECTURES)
  # Those of this machine's cards. The driver gives gfx942 as 90402, and gfx90a as 90010.
  file(GLOB nodes /sys/class/kfd/kfd/topology/nodes/*/properties)
  foreach(node IN LISTS nodes)
    execute_process(COMMAND cat ${node} OUTPUT_VARIABLE properties ERROR_QUIET)
    if(properties MATCHES "gfx_target_version ([0-9]+)0([0-9])([0-9][0-9])\n")
      set(family ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
      string(SUBSTRING 0123456789abcdef ${CMAKE_MATCH_3} 1 stepping)
      list(APPEND architectures gfx${family}${stepping})
    endif()
  endforeach()
endif()
# Code that is built with no feature suffix runs with any.
list(TRANSFORM architectures REPLACE ":.*" "")
list(REMOVE_DUPLICATES architectures)
if(NOT architectures)
  return()
endif()

if(NOT KCTS_HIP_COMPILER)
  message(FATAL_ERROR "AMD code needs ROCm's Clang or LLVM's: install one, or set KCTS_HIP_COMPILER")
endif()
set(KCTS_PROFILES "" CACHE STRING "Absolute paths of profiles, which give native paths to new AMD architectures")
add_executable(kcts-amd-flags amd_flags.cpp)
target_link_libraries(kcts-amd-flags PRIVATE kcts_architectures)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/hip)
foreach(arch IN LISTS architectures)
  if(NOT arch MATCHES "^gfx[0-9a-f]+$")
    message(FATAL_ERROR "CMAKE_HIP_ARCHITECTURES: '${arch}' is not like gfx942")
  endif()
  set(stem ${PROJECT_BINARY_DIR}/hip/${arch})
  # The options seldom change when the program that writes them does, and the kernels are slow to build.
  add_custom_command(
    OUTPUT ${stem}.options
    COMMAND kcts-amd-flags ${arch} ${stem}.options.new ${KCTS_PROFILES}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${stem}.options.new ${stem}.options
    DEPENDS kcts-amd-flags ${KCTS_PROFILES}
    VERBATIM)
  # Version 4 of the code object format is the newest that every ROCm 5 loads.
  add_custom_command(
    OUTPUT ${stem}.hsaco
    COMMAND ${KCTS_HIP_COMPILER} -x hip --offload-arch=${arch} --offload-device-only --no-gpu-bundle-output
            -nogpuinc -nogpulib -mcode-object-version=4 -std=c++20 -O2 -ffp-contract=off -Wall -Wextra
            -Wno-unused-function -Wno-unused-const-variable $<$<BOOL:${KCTS_WARNINGS_AS_ERRORS}>:-Werror>
            @${stem}.options ${kernel_includes} -include kcts/amd/prelude.hpp
            -Xclang -dependency-file -Xclang ${stem}.d -Xclang -MT -Xclang ${stem}.hsaco
            ${all_kernels} -o ${stem}.hsaco
    DEPENDS ${all_kernels} ${stem}.options
    DEPFILE ${stem}.d
    COMMENT "Building the kernels for ${arch}"
    COMMAND_EXPAND_LISTS VERBATIM)
  kcts_embed_image(${arch} ${stem}.hsaco)
endforeach()
