# What the front ends share for mutation testing: which instructions run, and which one is changed.
kcts_add_emulator_part(mutants kcts_emulator_machine)
target_compile_options(kcts_emulator_mutants PRIVATE -O1)
kcts_unite(kcts_emulator_mutants)
