# The front end for AMD's machine code. object/ loads it, and each file of instructions/ defines a family.
kcts_add_emulator_part(amdgpu kcts_emulator_waves kcts_emulator_isa)
file(GLOB families CONFIGURE_DEPENDS instructions/*.cpp)
file(GLOB loader CONFIGURE_DEPENDS object/*.cpp)
target_sources(kcts_emulator_amdgpu PRIVATE ${families} ${loader})
target_link_libraries(kcts_emulator_amdgpu PUBLIC ${KCTS_LIBELF} ${KCTS_ZLIB} ${KCTS_ZSTD} PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(kcts_emulator_amdgpu SYSTEM PRIVATE ${KCTS_ZLIB_INCLUDE} ${KCTS_ZSTD_INCLUDE})
target_compile_options(kcts_emulator_amdgpu PRIVATE -fno-trapping-math -fno-math-errno)
kcts_precompile(kcts_emulator_amdgpu lanewise.hpp <fmt/core.h>)
# Most of the loader runs once for a module, and the first build is shorter.
list(FILTER loader EXCLUDE REGEX "/(statements|wave_start)\\.cpp$")
set_source_files_properties(${loader} PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
