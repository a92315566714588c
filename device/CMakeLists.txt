kcts_add_registering_library(kcts_device backends/emulator.cpp backends/gpu.cpp builtin.cpp kernels/host.cpp
                             probe/emulated.cpp)
kcts_expose_folder(kcts_device_objects)
target_link_libraries(kcts_device_objects PUBLIC kcts_emulator kcts_architectures ${CMAKE_DL_LIBS})

# The emulated build of an op's file also holds its launcher, for every target.
file(GLOB kcts_op_sources CONFIGURE_DEPENDS ops/*.cu probe/*.cu tuned/*.cu)
foreach(source IN LISTS kcts_op_sources)
  string(REGEX MATCH "([a-z]+/[^/]+)[.]cu$" name ${source})
  kcts_emulate_source(kcts_device_objects ${source} ${CMAKE_CURRENT_BINARY_DIR}/${CMAKE_MATCH_1})
endforeach()
list(APPEND kcts_op_sources ${CMAKE_CURRENT_SOURCE_DIR}/backends/service.cu)

include(${PROJECT_SOURCE_DIR}/cmake/GpuImages.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Faults.cmake)
