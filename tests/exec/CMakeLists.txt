# Programs and plug-ins as a user's nvcc builds them. Each has a run path to the real runtime.
find_package(CUDAToolkit REQUIRED)
add_compile_options(-O0)
add_link_options(LINKER:--disable-new-dtags)

# Compiles a file to PTX for compute_`arch`, and sets `result` to the object. More options may follow.
function(kcts_compile_with_nvcc result source arch)
  get_filename_component(source ${source} ABSOLUTE)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${result}.o)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -gencode=arch=compute_${arch},code=compute_${arch}
            -g -lineinfo -Xcompiler=-fPIC ${ARGN}
            -I${KCTS_INCLUDE} -MD -MF ${object}.d -Xcompiler=-idirafter,${KCTS_DLPACK_INCLUDE} -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    VERBATIM)
  set(${result} ${object} PARENT_SCOPE)
endfunction()

kcts_compile_with_nvcc(launch_calls launch_calls.cu 90)
add_executable(calls calls.cpp driver_calls.cpp memory_calls.cpp stream_calls.cpp ${launch_calls})
# Not every toolkit has a library to link the driver's functions against.
target_link_libraries(calls PRIVATE CUDA::cudart kcts_libcuda)

kcts_compile_with_nvcc(scenes scenes.cu 80)
add_executable(scenes ${scenes})
target_link_libraries(scenes PRIVATE CUDA::cudart)
add_executable(static_scenes ${scenes})
target_link_libraries(static_scenes PRIVATE CUDA::cudart_static)

kcts_compile_with_nvcc(gather ../../examples/cuda_plugin/gather.cu 80)
add_library(nvcc_plugin MODULE ${gather})
target_link_libraries(nvcc_plugin PRIVATE CUDA::cudart)
add_library(static_nvcc_plugin MODULE ${gather})
target_link_libraries(static_nvcc_plugin PRIVATE CUDA::cudart_static)

kcts_compile_with_nvcc(staged_cast ../plugins/staged_cast.cu 80)
add_library(nvcc_staged_cast MODULE ${staged_cast})
target_link_libraries(nvcc_staged_cast PRIVATE CUDA::cudart)

set_target_properties(scenes static_scenes nvcc_plugin static_nvcc_plugin nvcc_staged_cast
                      PROPERTIES LINKER_LANGUAGE CXX)
# So that two targets do not compile one object at once.
add_dependencies(static_scenes scenes)
add_dependencies(static_nvcc_plugin nvcc_plugin)
