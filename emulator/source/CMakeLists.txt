# The front end for kernels that the host's compiler builds from CUDA or HIP source.
kcts_add_emulator_part(source kcts_emulator_machine kcts_emulator_checks Boost::context ${KCTS_LIBDW} rt
                       ${CMAKE_DL_LIBS})
target_include_directories(kcts_emulator_source SYSTEM PRIVATE ${KCTS_LIBDW_INCLUDE})
add_subdirectory(rewrite)
