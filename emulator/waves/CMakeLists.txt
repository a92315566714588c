# Runs compiled kernels a wave at a time, whichever instruction set they are in.
kcts_add_emulator_part(waves kcts_emulator_machine kcts_emulator_checks kcts_emulator_mutants)
kcts_unite(kcts_emulator_waves)
