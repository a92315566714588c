# Builds the catalogue in device/faults. Each fault is a patched copy of one op's kernels:
#
#   fault(<name> <op> "<what is wrong (where it shipped)>")
#   patch(<file under device/, or under include/> [[text that occurs once]] [[its replacement]])

set(fault_names "")
set(fault_entries "")

macro(fault name op summary)
  if(${name} IN_LIST fault_names)
    message(FATAL_ERROR "there are two faults called ${name}")
  endif()
  set(current_fault ${name})
  list(APPEND fault_names ${name})
  set(fault_${name}_op ${op})
  set(fault_${name}_files "")
  string(APPEND fault_entries "{\"${name}\", \"${op}\", R\"text(${summary})text\"},\n")
endmacro()

function(patch file old new)
  set(included_as device/${file})
  set(original ${PROJECT_SOURCE_DIR}/device/${file})
  if(file MATCHES "^kcts/")
    set(included_as ${file})
    set(original ${PROJECT_SOURCE_DIR}/include/${file})
  endif()
  set(key fault_${current_fault}_${included_as})
  set(text "${${key}}")
  if(NOT DEFINED ${key})
    file(READ ${original} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
    set(fault_${current_fault}_files ${fault_${current_fault}_files} ${included_as} PARENT_SCOPE)
  endif()
  string(FIND "${text}" "${old}" first)
  string(FIND "${text}" "${old}" last REVERSE)
  if(first EQUAL -1 OR NOT first EQUAL last)
    message(FATAL_ERROR "fault ${current_fault}: this must occur exactly once in ${original}:\n${old}")
  endif()
  string(REPLACE "${old}" "${new}" text "${text}")
  set(${key} "${text}" PARENT_SCOPE)
endfunction()

file(GLOB fault_lists CONFIGURE_DEPENDS faults/*.cmake)
foreach(list IN LISTS fault_lists)
  include(${list})
endforeach()

foreach(name IN LISTS fault_names)
  # The patched files come first on the include path. A copy that is no longer patched must go.
  set(overlay ${PROJECT_BINARY_DIR}/faults/${name})
  file(GLOB_RECURSE stale ${overlay}/*)
  foreach(file IN LISTS fault_${name}_files)
    set(text "${fault_${name}_${file}}")
    file(CONFIGURE OUTPUT ${overlay}/${file} CONTENT "@text@" @ONLY)
    list(REMOVE_ITEM stale ${overlay}/${file})
  endforeach()
  if(stale)
    file(REMOVE ${stale})
  endif()
  set(source device/ops/${fault_${name}_op}.cu)
  if(source IN_LIST fault_${name}_files)
    set(source ${overlay}/${source})
  else()
    set(source ${PROJECT_SOURCE_DIR}/${source})
  endif()
  # Renaming the namespace keeps the linker from merging a patched template with the correct one.
  string(MAKE_C_IDENTIFIER ${name} identifier)
  string(MD5 patched_files "${fault_${name}_files}")
  kcts_emulate_source(kcts_device_objects ${source} ${CMAKE_CURRENT_BINARY_DIR}/faults/${name}
                      -I${overlay} "-DKCTS_FAULT=\"${name}\"" -Dkernels=kernels_${identifier}
                      -DKCTS_PATCHED_FILES=${patched_files})
  set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/faults/${name}.emulated.cpp APPEND PROPERTY COMPILE_OPTIONS -w)
endforeach()

file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/fault_list.cpp @ONLY CONTENT [[
#include "device/builtin.hpp"
const std::vector<kcts::Fault>& kcts::faults() {
  static const std::vector<Fault> all = {@fault_entries@};
  return all;
}
]])
target_sources(kcts_device_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/fault_list.cpp)
