# Finds HIP's headers, and a Clang for AMD's GPUs. If the back end can be built, this sets:
#
#   KCTS_HAS_HIP        ON
#   hip_includes        the options that find HIP's headers
#   amd_clang           the compiler, with the options that every kernel is built with
#   amd_architectures   those to build kernels for; perhaps none

# `kcts compile` needs these in any build. Version 4 of the code object format is the newest that
# every ROCm 5 loads.
set(amd_flags -x hip --offload-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -mcode-object-version=4
    -std=c++20 -O2 -ffp-contract=off -gline-tables-only)

set(KCTS_HAS_HIP OFF CACHE INTERNAL "")
set(amd_architectures "")
if(KCTS_HIP STREQUAL "OFF")
  kcts_summarise("HIP back end" "not built, as KCTS_HIP is OFF")
  return()
endif()

set(rocm_roots $ENV{ROCM_PATH} /opt/rocm)
find_path(KCTS_HIP_INCLUDE hip/hip_runtime_api.h HINTS ${rocm_roots} PATH_SUFFIXES include)
if(NOT EXISTS ${KCTS_HIP_INCLUDE}/hip/hip_runtime_api.h)
  set(remedy "Install ROCm or Debian's libamdhip64-dev, or set ROCM_PATH")
  if(CMAKE_HIP_ARCHITECTURES)
    message(FATAL_ERROR "CMAKE_HIP_ARCHITECTURES needs HIP's headers.\n${remedy}, or set KCTS_HIP=OFF.")
  endif()
  kcts_do_without(KCTS_HIP "HIP back end" "HIP's headers were not found" "${remedy}")
  return()
endif()
set(KCTS_HAS_HIP ON CACHE INTERNAL "")
kcts_summarise("HIP back end" "headers in ${KCTS_HIP_INCLUDE}")

# Naming the compiler's own folder again would break the standard library's #include_next. conda's
# compiler has a C library of its own, which must come before the system's.
if(KCTS_HIP_INCLUDE IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  set(hip_includes "")
elseif(KCTS_HIP_INCLUDE STREQUAL /usr/include)
  set(hip_includes -idirafter /usr/include)
else()
  set(hip_includes -isystem ${KCTS_HIP_INCLUDE})
endif()

# Debian installs Clangs side by side, and its plain clang++ may be too old for recent GPUs.
file(GLOB numbered_clangs /usr/bin/clang++-[0-9]*)
list(SORT numbered_clangs COMPARE NATURAL ORDER DESCENDING)
list(TRANSFORM numbered_clangs REPLACE ".*/" "")
find_program(KCTS_HIP_COMPILER NAMES amdclang++ ${numbered_clangs} clang++ HINTS ${rocm_roots} PATH_SUFFIXES bin llvm/bin
             DOC "The Clang that builds the kernels for AMD's GPUs")
set(KCTS_PROFILES "" CACHE STRING "Absolute paths of profiles, which give native paths to new AMD architectures")
set(amd_clang ${KCTS_HIP_COMPILER} ${amd_flags} -Wall -Wextra -Wno-unused-function -Wno-unused-const-variable)
if(KCTS_WARNINGS_AS_ERRORS)
  list(APPEND amd_clang -Werror)
endif()

# Appends the architectures of this machine's cards to the list `result`.
function(kcts_find_amd_cards result)
  file(GLOB nodes /sys/class/kfd/kfd/topology/nodes/*/properties)
  foreach(node IN LISTS nodes)
    execute_process(COMMAND cat ${node} OUTPUT_VARIABLE properties ERROR_QUIET)
    # The driver gives gfx942 as 90402, and gfx90a as 90010.
    if(properties MATCHES "gfx_target_version ([0-9]+)0([0-9])([0-9][0-9])\n")
      set(family ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
      string(SUBSTRING 0123456789abcdef ${CMAKE_MATCH_3} 1 stepping)
      list(APPEND ${result} gfx${family}${stepping})
    endif()
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

set(wanted ${CMAKE_HIP_ARCHITECTURES})
if(NOT DEFINED CMAKE_HIP_ARCHITECTURES)
  kcts_find_amd_cards(wanted)
endif()
# Code that is built with no feature suffix runs with any.
list(TRANSFORM wanted REPLACE ":.*" "")
list(REMOVE_DUPLICATES wanted)
if(NOT wanted)
  kcts_summarise("AMD kernels" "not built, as no card was found or named in CMAKE_HIP_ARCHITECTURES")
endif()

set(trial_source ${PROJECT_BINARY_DIR}/trials/kernel.hip)
file(WRITE ${trial_source} "__attribute__((global)) void kernel() {}\n")
foreach(arch IN LISTS wanted)
  if(NOT arch MATCHES "^gfx[0-9a-f]+$")
    message(FATAL_ERROR "CMAKE_HIP_ARCHITECTURES: '${arch}' is not like gfx942")
  endif()
  set(problem "no Clang was found to build kernels for ${arch}")
  if(KCTS_HIP_COMPILER)
    kcts_trial(works ${arch} "${KCTS_HIP_COMPILER} on a kernel for ${arch}" ${amd_clang}
               --offload-arch=${arch} ${trial_source} -o ${trial_source}.${arch})
    if(works)
      list(APPEND amd_architectures ${arch})
      continue()
    endif()
    set(problem "${KCTS_HIP_COMPILER} cannot build for ${arch} (see ${trial_log})")
  endif()
  set(remedy "Install ROCm, or a recent Clang with its LLD, and set KCTS_HIP_COMPILER to that compiler")
  if(CMAKE_HIP_ARCHITECTURES)
    message(FATAL_ERROR "CMAKE_HIP_ARCHITECTURES names ${arch}, but ${problem}.\n${remedy}.")
  endif()
  kcts_do_without(KCTS_HIP "AMD kernels" "${problem}" "${remedy}")
endforeach()
if(amd_architectures)
  list(JOIN amd_architectures ", " names)
  kcts_summarise("AMD kernels" "${names}, built by ${KCTS_HIP_COMPILER}")
endif()
