# Arithmetic that instruction sets share.
kcts_add_emulator_part(isa kcts_headers)
