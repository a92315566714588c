# The flaws that a profile can give a chip.
kcts_add_emulator_part(defects kcts_emulator_machine)
