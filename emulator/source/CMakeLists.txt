# The front end for kernels that the host's compiler builds from CUDA or HIP source.
kcts_add_emulator_part(source kcts_emulator_machine kcts_emulator_checks kcts_emulator_mutants Boost::context rt ${CMAKE_DL_LIBS})
kcts_unite(kcts_emulator_source)
add_subdirectory(rewrite)
