# The library exports only what its sources mark, and exports.map hides what is built into it.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Builds the current folder as kcts_emulator_<name>, which can include only the targets in ARGN.
function(kcts_add_emulator_part name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(kcts_emulator_${name} OBJECT ${sources})
  kcts_expose_folder(kcts_emulator_${name})
  target_link_libraries(kcts_emulator_${name} PUBLIC ${ARGN})
endfunction()

add_library(kcts_emulator SHARED)
add_library(kcts::emulator ALIAS kcts_emulator)
foreach(part machine checks defects mutants source waves isa ptx amdgpu runtimes)
  add_subdirectory(${part})
  target_link_libraries(kcts_emulator PRIVATE $<BUILD_INTERFACE:kcts_emulator_${part}>)
endforeach()
kcts_expose_folder(kcts_emulator)
target_link_libraries(kcts_emulator PUBLIC kcts_headers)
target_compile_features(kcts_emulator PUBLIC cxx_std_20)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(kcts_emulator PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions
                    LINKER:--no-undefined)
set_target_properties(kcts_emulator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      LINK_DEPENDS ${exports})
