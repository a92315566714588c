# kcts_add_emulated_sources(<target> SOURCES <file>... [ARCH <name>] [SEED <number>])
#
# Builds CUDA or HIP files for the emulator, into an existing target. ARCH is the
# architecture that a program acts as until it calls kcts::emu::select; a plug-in gets that from
# `--target`. docs/emulator.md is the guide.

set(KCTS_SHIMS ${CMAKE_CURRENT_BINARY_DIR}/kcts-shims CACHE INTERNAL "")
set(KCTS_INCLUDE ${KCTS_INCLUDE} CACHE INTERNAL "")

# Stand-ins for the vendors' headers.
function(kcts_write_shims content)
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${KCTS_SHIMS}/${header} CONTENT "${content}\n" @ONLY)
  endforeach()
endfunction()
kcts_write_shims("#include <kcts/emu/prelude.hpp>" cuda.h cuda_runtime.h cuda_runtime_api.h
                 device_launch_parameters.h vector_types.h driver_functions.h)
kcts_write_shims("#include <kcts/emu/hip_names.hpp>" hip/hip_runtime.h hip/hip_runtime_api.h)
kcts_write_shims("#include <kcts/emu/halves.hpp>" cuda_fp16.h cuda_bf16.h hip/hip_fp16.h
                 hip/hip_bf16.h hip/hip_bfloat16.h)
kcts_write_shims("#include <kcts/emu/fp8.hpp>" cuda_fp8.h hip/hip_fp8.h)
kcts_write_shims("#error \"the kcts emulator does not model <@header@>: see docs/emulator.md\""
                 mma.h rocwmma/rocwmma.hpp
                 cuda/barrier cuda/pipeline cuda/atomic cuda_pipeline.h cub/cub.cuh
                 hipcub/hipcub.hpp)
kcts_write_shims("#include <kcts/emu/unmodelled.hpp>" cooperative_groups.h hip/hip_cooperative_groups.h
                 curand_kernel.h)

# The sanitizers put a call before every load and store, and each cast or shift that is out of range.
# The emulator answers these calls; the sanitizers' own libraries are never linked. The other flags
# keep loops, accesses, calls and source lines as written.
set(KCTS_EMULATED_OPTIONS
    -O2 -g1 -fsanitize=thread -fsanitize=alignment,float-cast-overflow,shift-exponent
    -fno-strict-aliasing -ffp-contract=off
    -fno-finite-loops -fno-optimize-sibling-calls -fno-threadsafe-statics -Wno-unknown-pragmas
    -Wno-pedantic)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND KCTS_EMULATED_OPTIONS --param=tsan-instrument-func-entry-exit=0 -Wno-tsan
       --param=tsan-distinguish-volatile=1
       -fno-tree-loop-distribute-patterns -fno-tree-tail-merge -fno-crossjumping -fno-ipa-icf)
else()
  list(APPEND KCTS_EMULATED_OPTIONS -gdwarf-aranges -Wno-parentheses-equality
       -Wno-unused-function -Wno-unused-const-variable -Wno-pass-failed -Wno-unused-value
       -Wp,-mllvm,-tsan-instrument-func-entry-exit=0 -Wp,-mllvm,-tsan-distinguish-volatile=1
       -Wp,-mllvm,-simplifycfg-sink-common=0 -Wp,-mllvm,-simplifycfg-hoist-common=0
       -Wp,-mllvm,-enable-tail-merge=0)
endif()
set(KCTS_EMULATED_OPTIONS ${KCTS_EMULATED_OPTIONS} CACHE INTERNAL "")

# Preprocesses `source` with the extra flags in ARGN, rewrites it, and adds the result to `target`.
function(kcts_emulate_source target source stem)
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  list(JOIN CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES "$|^" implicit)
  string(REPLACE "+" "[+]" implicit "${implicit}")
  set(includes "$<FILTER:${includes},EXCLUDE,^${implicit}$>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  get_filename_component(folder ${stem} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${stem}.emulated.cpp
    COMMAND ${CMAKE_CXX_COMPILER} -E -x c++ -std=c++20 -U_FORTIFY_SOURCE ${ARGN} -I${KCTS_SHIMS}
            -I${KCTS_INCLUDE} "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
            "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>" -include kcts/emu/prelude.hpp
            -MD -MF ${stem}.d -MT ${stem}.emulated.cpp ${source} -o ${stem}.ii
    COMMAND kcts::rewrite ${stem}.ii ${stem}.emulated.cpp
    BYPRODUCTS ${stem}.ii
    DEPENDS ${source} kcts::rewrite
    DEPFILE ${stem}.d
    COMMENT "Rewriting ${source} for the emulator"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${stem}.emulated.cpp)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_source_files_properties(${stem}.emulated.cpp TARGET_DIRECTORY ${target}
                              PROPERTIES COMPILE_OPTIONS "${KCTS_EMULATED_OPTIONS}")
endfunction()

function(kcts_add_emulated_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ARCH;SEED" "SOURCES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: kcts_add_emulated_sources(target SOURCES file... [ARCH name] [SEED n])")
  endif()
  set(flags "")
  get_target_property(type ${target} TYPE)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  target_link_libraries(${target} PRIVATE kcts::emulator)
  # Plug-ins and workers run on the target that kcts gives them.
  if(NOT type STREQUAL MODULE_LIBRARY AND NOT kcts::library IN_LIST libraries)
    if(NOT arg_ARCH)
      set(arg_ARCH gfx942)
    endif()
    if(NOT arg_SEED)
      set(arg_SEED 0)
    endif()
    set(flags "-DKCTS_EMU_ARCH=\"${arg_ARCH}\"" -DKCTS_EMU_SEED=${arg_SEED})
    if(arg_ARCH MATCHES "^sm_")
      list(APPEND flags -DKCTS_EMU_FOR_NVIDIA)
    endif()
  endif()
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source ${source} ABSOLUTE)
    get_filename_component(name ${source} NAME)
    string(MD5 hash ${source})
    string(SUBSTRING ${hash} 0 8 hash)
    kcts_emulate_source(${target} ${source} ${CMAKE_CURRENT_BINARY_DIR}/${target}.emu/${hash}-${name} ${flags})
  endforeach()
endfunction()
