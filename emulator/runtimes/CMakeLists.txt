# What host code calls: contexts, the stand-in for CUDA's and HIP's runtime, and stand-alone programs.
kcts_add_emulator_part(runtimes kcts_emulator_source kcts_emulator_ptx kcts_emulator_defects)
