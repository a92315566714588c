# Observers that turn what kernels do into findings.
kcts_add_emulator_part(checks kcts_emulator_machine)
kcts_unite(kcts_emulator_checks)
