kcts_add_registering_library(kcts_backends device.cpp emulator.cpp gpu.cpp without.cpp)
kcts_expose_folder(kcts_backends_objects)
target_link_libraries(kcts_backends_objects PUBLIC kcts_emulator kcts_architectures kcts_kernel_interface
                      ${CMAKE_DL_LIBS})

if(KCTS_HAS_CUDA)
  target_sources(kcts_backends_objects PRIVATE cuda.cpp cuda_driver.cpp nvml.cpp)
  target_include_directories(kcts_backends_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(KCTS_HAS_HIP)
  target_sources(kcts_backends_objects PRIVATE hip.cpp)
  set_source_files_properties(hip.cpp PROPERTIES COMPILE_OPTIONS "${hip_includes}"
                              COMPILE_DEFINITIONS "__HIP_PLATFORM_AMD__;__HIP_DISABLE_CPP_FUNCTIONS__")
endif()
