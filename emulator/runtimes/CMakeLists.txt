# What host code calls: contexts, images, the stand-ins for runtimes, and stand-alone programs.
kcts_add_emulator_part(runtimes kcts_emulator_source kcts_emulator_ptx kcts_emulator_amdgpu kcts_emulator_defects ${KCTS_LZ4} ${KCTS_ZSTD})
target_include_directories(kcts_emulator_runtimes SYSTEM PRIVATE ${KCTS_LZ4_INCLUDE} ${KCTS_ZSTD_INCLUDE})
file(GLOB sources CONFIGURE_DEPENDS host/*.cpp)
target_sources(kcts_emulator_runtimes PRIVATE ${sources})
# None of this is slow beside a kernel, and the first build is shorter.
target_compile_options(kcts_emulator_runtimes PRIVATE -O0)
kcts_unite(kcts_emulator_runtimes)

# The stand-ins only pass calls on.
set(CMAKE_CXX_VISIBILITY_PRESET default)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins)
add_compile_options(-O0)
set(KCTS_STAND_INS kcts_redirect CACHE INTERNAL "")

function(kcts_add_stand_in target file)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE kcts_emulator ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
  # The number is part of the name, as a wheel cannot hold links.
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
                        INSTALL_RPATH "$ORIGIN;$ORIGIN/../..")
  set(KCTS_STAND_INS ${KCTS_STAND_INS} ${target} CACHE INTERNAL "")
endfunction()

add_subdirectory(hip)
if(NOT KCTS_CUDA STREQUAL "OFF")
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(CUDAToolkit_FOUND)
  add_subdirectory(cuda)
endif()

# The auditor that makes programs load them.
add_library(kcts_redirect MODULE redirect.c)
target_compile_definitions(kcts_redirect PRIVATE KCTS_TOOLKIT_RELEASE="${CUDAToolkit_VERSION_MAJOR}")
target_link_libraries(kcts_redirect PRIVATE ${CMAKE_DL_LIBS})
