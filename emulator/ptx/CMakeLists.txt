# The front end for PTX. Each file of instructions/ defines a family.
kcts_add_emulator_part(ptx kcts_emulator_waves kcts_emulator_isa)
file(GLOB families CONFIGURE_DEPENDS instructions/*.cpp)
target_sources(kcts_emulator_ptx PRIVATE ${families})
target_compile_options(kcts_emulator_ptx PRIVATE -fno-trapping-math -fno-math-errno)
kcts_precompile(kcts_emulator_ptx lanewise.hpp <fmt/core.h>)
