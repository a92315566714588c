# The front end for AMD's machine code. object/ loads it, and each file of instructions/ defines a family.
kcts_add_emulator_part(amdgpu kcts_emulator_waves kcts_emulator_isa)
file(GLOB families CONFIGURE_DEPENDS instructions/*.cpp)
file(GLOB loader CONFIGURE_DEPENDS object/*.cpp)
target_sources(kcts_emulator_amdgpu PRIVATE ${families} ${loader})
target_compile_options(kcts_emulator_amdgpu PRIVATE -fno-trapping-math -fno-math-errno)
kcts_precompile(kcts_emulator_amdgpu lanewise.hpp <fmt/core.h>)
