# The stand-ins for libamdhip64. They need no headers of HIP.
include(functions.cmake)

list(TRANSFORM lacking REPLACE ".+" "int \\0() { return refuse_missing(\"\\0\", __builtin_return_address(0))")
list(JOIN lacking "; }\n" lacking)
file(CONFIGURE OUTPUT lacking.cpp @ONLY CONTENT [[
#include "emulator/runtimes/hip/runtime.hpp"
using kcts::emu::hip::refuse_missing;
extern "C" {
@lacking@; }
}
]])

list(TRANSFORM per_thread REPLACE ".+" "\\0_spt=\\0")
string(REPLACE = " = " aliases "${aliases};${per_thread};")
set(hip_aliases ${CMAKE_CURRENT_BINARY_DIR}/aliases.ld)
file(CONFIGURE OUTPUT ${hip_aliases} CONTENT "@aliases@" @ONLY)

# A program needs these versions to exist, and takes a symbol that has none for any of them. That
# suits the functions whose version differs between releases.
set(versions "hip_profiler_ext { local: _ZN4kcts*; _ZNK*; _ZZ*; _ZS*; _ZNS*; _ZT*; };")
foreach(version 4.2 4.3 4.4 4.5 5.0 5.1 5.2 5.3 5.5 5.6 6.0 6.1 6.2 6.3 6.4 6.5 7.1 7.2 7.14 7.15 7.16 7.17 7.18)
  string(APPEND versions "\nhip_${version} {};")
endforeach()
set(hip_versions ${CMAKE_CURRENT_BINARY_DIR}/versions.map)
file(CONFIGURE OUTPUT ${hip_versions} CONTENT "@versions@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX release.cpp)
add_library(kcts_libamdhip64_common OBJECT ${sources} ${CMAKE_CURRENT_BINARY_DIR}/lacking.cpp)
target_include_directories(kcts_libamdhip64_common PUBLIC $<TARGET_PROPERTY:kcts_emulator_runtimes,INCLUDE_DIRECTORIES>)
kcts_precompile(kcts_libamdhip64_common runtime.hpp ../host/launches.hpp ../host/copies.hpp)

foreach(version 507 604 701)
  math(EXPR release "${version} / 100")
  set(target kcts_libamdhip64_${release})
  kcts_add_stand_in(${target} libamdhip64.so.${release} release.cpp)
  target_compile_definitions(${target} PRIVATE KCTS_HIP_VERSION=${version})
  target_link_libraries(${target} PRIVATE kcts_libamdhip64_common)
  target_link_options(${target} PRIVATE ${hip_aliases} LINKER:--version-script=${hip_versions})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${hip_aliases};${hip_versions}")
endforeach()

# For -lamdhip64, and for programs that look for a file of this name.
file(CONFIGURE OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libamdhip64.so CONTENT "INPUT(libamdhip64.so.7)\n")
