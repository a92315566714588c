# The kernels as built for the emulator. Those in hopper/ run only on the real GPU.
kcts_add_registering_library(kcts_kernels)
kcts_expose_folder(kcts_kernels_objects)
target_link_libraries(kcts_kernels_objects PUBLIC kcts_kernel_interface)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ops/*.cu tuned/*.cu)
foreach(source IN LISTS sources)
  kcts_emulate_source(kcts_kernels_objects ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source})
endforeach()
