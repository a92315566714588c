# What host code calls: contexts, images, the stand-ins for runtimes, and stand-alone programs.
kcts_add_emulator_part(runtimes kcts_emulator_source kcts_emulator_ptx kcts_emulator_amdgpu kcts_emulator_defects ${KCTS_LZ4} ${KCTS_ZSTD})
target_include_directories(kcts_emulator_runtimes SYSTEM PRIVATE ${KCTS_LZ4_INCLUDE} ${KCTS_ZSTD_INCLUDE})
file(GLOB sources CONFIGURE_DEPENDS host/*.cpp)
target_sources(kcts_emulator_runtimes PRIVATE ${sources})
# None of this is slow beside a kernel, and the first build is shorter.
target_compile_options(kcts_emulator_runtimes PRIVATE -O0)
kcts_precompile(kcts_emulator_runtimes context.hpp <fmt/core.h>)

set(KCTS_STAND_INS "" CACHE INTERNAL "")
if(NOT KCTS_CUDA STREQUAL "OFF")
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(CUDAToolkit_FOUND)
  add_subdirectory(cuda)
endif()
