# Programs that nvcc builds with PTX alone, for the tests to run on the emulator.
find_package(CUDAToolkit REQUIRED)

function(kcts_add_ptx_program name)
  set(objects "")
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM stem)
    kcts_compile_with_nvcc(${stem} ${source} 90a -diag-suppress=550 -I${PROJECT_SOURCE_DIR}
                           -I${CMAKE_CURRENT_SOURCE_DIR}/as_cuda)
    list(APPEND objects ${${stem}})
  endforeach()
  add_executable(ptx_${name} ${objects})
  set_target_properties(ptx_${name} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE CXX)
  target_link_libraries(ptx_${name} PRIVATE CUDA::cudart)
endfunction()

kcts_add_ptx_program(cub cub.cu)
kcts_add_ptx_program(groups groups.cu)
kcts_add_ptx_program(twins twins_main.cu address_twins.cu async_twins.cu meeting_twins.cu
                     ../../emulator/hand_over_twins.cu ../../emulator/memory_twins.cu)
