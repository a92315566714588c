# What all front ends share: memory, launches, sampling, findings and the matrix unit.
kcts_add_emulator_part(machine kcts_architectures kcts_headers ${KCTS_LIBDW})
target_include_directories(kcts_emulator_machine SYSTEM PUBLIC ${KCTS_LIBDW_INCLUDE})
kcts_unite(kcts_emulator_machine)
