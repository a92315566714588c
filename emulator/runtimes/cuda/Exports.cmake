# Writes what the stand-ins take from the toolkit: the names of all functions and errors.

set(toolkit_headers ${CUDAToolkit_INCLUDE_DIRS})
list(GET toolkit_headers 0 toolkit_headers)

# The groups that `pattern` captures in each line of some headers, joined by `:`.
function(kcts_read_headers result headers pattern)
  file(GLOB paths ${toolkit_headers}/${headers})
  set(found "")
  foreach(path IN LISTS paths)
    file(STRINGS ${path} lines REGEX "${pattern}")
    string(REGEX MATCHALL "${pattern}" matches "${lines}")
    list(APPEND found ${matches})
  endforeach()
  list(TRANSFORM found REPLACE "${pattern}" "\\1:\\2")
  list(REMOVE_DUPLICATES found)
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Gives `target` every one of FUNCTIONS. One that no source defines is refused by name when it is
# called. The forms for a default stream in each thread are the plain ones, as are the first names
# of ALIASES, which are written new=old.
function(kcts_export_functions target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" VERSION "FUNCTIONS;ALIASES;ERRORS")
  set(plain ${arg_FUNCTIONS})
  list(TRANSFORM plain REPLACE "_pt(sz|ds)$" "")
  list(REMOVE_DUPLICATES plain)
  set(per_thread ${arg_FUNCTIONS})
  list(FILTER per_thread INCLUDE REGEX "_pt(sz|ds)$")
  list(FILTER per_thread EXCLUDE REGEX "^(cudaStreamBeginCapture|cuStreamBeginCapture_v2)_ptsz$")
  list(REMOVE_DUPLICATES per_thread)
  list(TRANSFORM per_thread REPLACE "^(.*)_pt..$" "\\0=\\1")
  set(aliases ${arg_ALIASES} ${per_thread})
  list(JOIN aliases ";\n" aliases)
  string(REPLACE = " = " aliases "${aliases};\n")
  foreach(alias IN LISTS arg_ALIASES)
    string(REGEX REPLACE "=.*" "" name ${alias})
    list(REMOVE_ITEM plain ${name})
  endforeach()

  list(TRANSFORM plain REPLACE ".+" "MISSING(\\0)")
  list(JOIN plain "\n" missing)
  list(TRANSFORM arg_ERRORS REPLACE "(.*):(.*)" "{\\2, \"\\1\"},")
  list(JOIN arg_ERRORS "\n" errors)
  set(base ${CMAKE_CURRENT_BINARY_DIR}/${target})
  configure_file(exports.cpp.in ${base}.cpp @ONLY)
  file(CONFIGURE OUTPUT ${base}.ld CONTENT "@aliases@" @ONLY)
  file(CONFIGURE OUTPUT ${base}.map CONTENT "@arg_VERSION@ { global: cu*; __cuda*; local: *; };" @ONLY)
  target_sources(${target} PRIVATE ${base}.cpp)
  # It must not see the real declarations.
  set_source_files_properties(${base}.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  target_link_options(${target} PRIVATE ${base}.ld LINKER:--version-script=${base}.map)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${base}.ld;${base}.map")
endfunction()

# The driver's headers have a type for each version of each function, named by its release. The
# second version's symbol ends in _v2.
function(kcts_export_driver target)
  kcts_read_headers(versions "cuda*Typedefs.h" "\\*PFN_(cu[A-Za-z0-9]+)_v([0-9]+)\\)")
  kcts_read_headers(streams "cuda*Typedefs.h" "\\*PFN_(cu[A-Za-z0-9]+)_v[0-9]+_(pt..)\\)")
  list(SORT versions COMPARE NATURAL)
  set(functions "")
  set(entries "")
  set(previous "")
  foreach(version IN LISTS versions)
    string(REGEX MATCH "(.*):(.*)" whole ${version})
    set(name ${CMAKE_MATCH_1})
    set(symbol ${name})
    if(name STREQUAL previous)
      math(EXPR count "${count} + 1")
      set(symbol ${name}_v${count})
    else()
      set(count 1)
    endif()
    set(previous ${name})
    string(APPEND entries "{\"${name}\", ${CMAKE_MATCH_2}, \"${symbol}\"},\n")
    list(APPEND functions ${symbol})
    foreach(suffix ptsz ptds)
      if(${name}:${suffix} IN_LIST streams)
        list(APPEND functions ${symbol}_${suffix})
      endif()
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT entry_points.cpp @ONLY CONTENT [[
#include "emulator/runtimes/cuda/driver/driver.hpp"
std::span<const kcts::emu::cuda::EntryPoint> kcts::emu::cuda::entry_points() {
  static const EntryPoint all[] = {@entries@};
  return all;
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/entry_points.cpp)

  set(aliases cuCtxDestroy cuCtxPopCurrent cuCtxPushCurrent cuDeviceGetUuid cuDevicePrimaryCtxRelease
              cuDevicePrimaryCtxReset cuDevicePrimaryCtxSetFlags cuEventDestroy cuEventElapsedTime
              cuMemHostRegister cuStreamDestroy)
  list(TRANSFORM aliases REPLACE ".+" "\\0=\\0_v2")
  kcts_read_headers(errors cuda.h "(CUDA_[A-Z0-9_]*)  *= ([0-9]+)")
  list(FILTER errors INCLUDE REGEX "^CUDA_(SUCCESS|ERROR_)")
  kcts_export_functions(${target} FUNCTIONS ${functions} ALIASES ${aliases} ERRORS ${errors})
endfunction()

function(kcts_export_runtime target release)
  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${CUDA_cudart_LIBRARY}
                  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" functions "${symbols}")
  list(TRANSFORM functions REPLACE "^ T " "")
  set(aliases "")
  if(release EQUAL 12)
    # What CUDA 13 dropped, whose toolkit this may be.
    set(aliases cudaEventElapsedTime cudaGetDeviceProperties cudaMemAdvise cudaMemPrefetchAsync)
    list(TRANSFORM aliases REPLACE ".+" "\\0_v2=\\0")
    list(APPEND aliases cudaThreadSynchronize=cudaDeviceSynchronize cudaThreadExit=cudaDeviceReset)
    foreach(name GetCacheConfig GetLimit SetCacheConfig SetLimit)
      list(APPEND aliases cudaThread${name}=cudaDevice${name})
    endforeach()
    list(APPEND functions cudaGraphAddDependencies_v2 cudaGraphAddNode_v2 cudaGraphGetEdges_v2
         cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependentNodes_v2 cudaGraphRemoveDependencies_v2
         cudaLaunchCooperativeKernelMultiDevice cudaMemPrefetchAsync_v2_ptsz cudaSetDoubleForDevice
         cudaSetDoubleForHost cudaSignalExternalSemaphoresAsync_v2_ptsz cudaStreamGetCaptureInfo_v2_ptsz
         cudaStreamGetCaptureInfo_v3_ptsz cudaStreamUpdateCaptureDependencies_v2_ptsz
         cudaWaitExternalSemaphoresAsync_v2_ptsz)
  endif()
  kcts_read_headers(errors driver_types.h "(cuda[A-Za-z0-9]*)  *=  *([0-9]+)")
  list(FILTER errors INCLUDE REGEX "^cuda(Success|Error)")
  kcts_export_functions(${target} VERSION libcudart.so.${release} FUNCTIONS ${functions}
                        ALIASES ${aliases} ERRORS ${errors})
endfunction()
