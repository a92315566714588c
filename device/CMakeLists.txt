# Each folder can include only itself and those that it links to:
#
#   kernels, launchers -> interface -> include/kcts
#   faults             -> kernels, launchers
#   vendor             -> launchers
#   backends           -> emulator, arch
#   probe              -> kernels, backends
#   sources            -> arch

include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Hip.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/GpuImages.cmake)

# Every folder but vendor, which is a plug-in of its own, and the kernels as compiled for real GPUs.
kcts_add_registering_library(kcts_device)
kcts_expose_folder(kcts_device_objects)

add_subdirectory(interface)
add_subdirectory(kernels)
add_subdirectory(launchers)
add_subdirectory(faults)
add_subdirectory(backends)
add_subdirectory(probe)
add_subdirectory(vendor)
if(TARGET kcts_vendor)
  set(KCTS_VENDOR_TARGET kcts_vendor PARENT_SCOPE)
endif()
if(KCTS_HAS_CUDA)
  set(KCTS_CUDA_INCLUDE ${CUDAToolkit_INCLUDE_DIRS} PARENT_SCOPE)
endif()

target_link_libraries(kcts_device_objects PUBLIC kcts_backends_objects kcts_sources)
target_link_libraries(kcts_device INTERFACE kcts_kernels kcts_launchers kcts_faults kcts_backends kcts_probe)

file(GLOB kernels CONFIGURE_DEPENDS kernels/ops/*.cu kernels/tuned/*.cu probe/*.cu)
kcts_add_gpu_module(kcts_device_objects builtin SOURCES ${kernels}
                    CUDA ${cuda_codes} AMD ${amd_architectures} FOLDER ${PROJECT_BINARY_DIR}/hip)
kcts_add_gpu_module(kcts_device_objects service SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/backends/service.cu
                    CUDA ${cuda_codes} AMD ${amd_architectures} FOLDER ${CMAKE_CURRENT_BINARY_DIR}/backends)
kcts_add_gpu_module(kcts_device_objects hopper SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/kernels/hopper/kernels.cu
                    CUDA ${hopper_code})
add_subdirectory(sources)
