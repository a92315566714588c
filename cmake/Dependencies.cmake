# Finds the compiler and the libraries. If any are missing, one error names them all.

function(kcts_report_missing_packages)
  set(debian "")
  set(conda "")
  file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/dependencies.txt rows REGEX "^[^#]")
  foreach(row IN LISTS rows)
    string(REGEX MATCH "([^ ]+) +([^ ]+) +([^ ]+)" columns ${row})
    if(NOT ${CMAKE_MATCH_3})
      string(APPEND debian " ${CMAKE_MATCH_1}")
      string(APPEND conda " ${CMAKE_MATCH_2}")
    endif()
  endforeach()
  if(CMAKE_CXX_COMPILER_LOADED AND NOT OpenMP_CXX_FOUND) # GCC includes it, and Clang does not
    string(APPEND debian " libomp-dev")
    string(APPEND conda " llvm-openmp")
  endif()
  if(debian)
    string(REGEX REPLACE "[^ ]+<[^ ]+" "'\\0'" conda ${conda})
    message(FATAL_ERROR
      "Building kcts needs packages that are not installed. On Debian or Ubuntu, run:\n"
      "  sudo apt-get install${debian}\n"
      "Or, without root, in a conda environment:\n"
      "  micromamba install -c conda-forge${conda}\n")
  endif()
endfunction()

# Libraries cannot be looked for without a compiler, so then the error names every package.
find_program(default_compiler NAMES c++ g++ clang++ NO_CACHE)
if(CMAKE_CXX_COMPILER OR DEFINED ENV{CXX} OR default_compiler)
  enable_language(C CXX)
  find_package(Boost QUIET CONFIG COMPONENTS context)
  foreach(package CLI11 Eigen3 fmt hwy nlohmann_json pugixml rapidcheck tomlplusplus)
    find_package(${package} QUIET CONFIG)
  endforeach()
  find_package(OpenMP QUIET COMPONENTS CXX)
  # Unlike find_package, these would prefer /usr/include, which does not suit conda's compiler.
  find_path(KCTS_DLPACK_INCLUDE dlpack/dlpack.h HINTS ENV CONDA_PREFIX PATH_SUFFIXES include)
  find_path(KCTS_LIBDW_INCLUDE elfutils/libdwfl.h HINTS ENV CONDA_PREFIX PATH_SUFFIXES include)
  find_path(KCTS_LZ4_INCLUDE lz4.h HINTS ENV CONDA_PREFIX PATH_SUFFIXES include)
  find_path(KCTS_NETTLE_INCLUDE nettle/sha2.h HINTS ENV CONDA_PREFIX PATH_SUFFIXES include)
  find_path(KCTS_ZLIB_INCLUDE zlib.h HINTS ENV CONDA_PREFIX PATH_SUFFIXES include)
  find_path(KCTS_ZSTD_INCLUDE zstd.h HINTS ENV CONDA_PREFIX PATH_SUFFIXES include)
endif()
kcts_report_missing_packages()

find_library(KCTS_LIBDW dw HINTS ENV CONDA_PREFIX PATH_SUFFIXES lib REQUIRED)
find_library(KCTS_LIBELF elf HINTS ENV CONDA_PREFIX PATH_SUFFIXES lib REQUIRED)
find_library(KCTS_NETTLE nettle HINTS ENV CONDA_PREFIX PATH_SUFFIXES lib REQUIRED)
find_library(KCTS_LZ4 lz4 HINTS ENV CONDA_PREFIX PATH_SUFFIXES lib REQUIRED)
find_library(KCTS_ZLIB z HINTS ENV CONDA_PREFIX PATH_SUFFIXES lib REQUIRED)
find_library(KCTS_ZSTD zstd HINTS ENV CONDA_PREFIX PATH_SUFFIXES lib REQUIRED)
find_package(Threads REQUIRED)
