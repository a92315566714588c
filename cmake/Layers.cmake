# Lets `target`, and whatever links to it, include this folder's headers as "folder/name.hpp".
# The project's root is on no include path, so including a layer that is not linked fails to
# compile. That is what keeps device/ from sharing code with reference/.
function(kcts_expose_folder target)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / - name ${folder})
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  get_filename_component(parent ${root}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}>)
endfunction()

# Builds text files into `target`, as `std::vector<EmbeddedFile> kcts::<function>()`. Each is
# named by its path from the project's root, or with GENERATED from the build folder.
function(kcts_embed target function)
  cmake_parse_arguments(PARSE_ARGV 2 arg GENERATED "" "")
  set(root ${PROJECT_SOURCE_DIR})
  if(arg_GENERATED)
    set(root ${PROJECT_BINARY_DIR})
  endif()
  set(entries "")
  foreach(path IN LISTS arg_UNPARSED_ARGUMENTS)
    file(READ ${path} text)
    file(RELATIVE_PATH name ${root} ${path})
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "support/text.hpp"
namespace kcts {
std::vector<EmbeddedFile> @function@() { return {@entries@}; }
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()

# An object library whose files register themselves, so all of them must reach the program.
function(kcts_add_registering_library target)
  add_library(${target}_objects OBJECT ${ARGN})
  add_library(${target} INTERFACE)
  target_link_libraries(${target} INTERFACE ${target}_objects)
  target_sources(${target} INTERFACE $<TARGET_OBJECTS:${target}_objects>)
endfunction()

# Many files start with the same large headers. Reading them once shortens a newcomer's first
# build, but ccache and clang-tidy cannot use the result.
function(kcts_precompile target)
  if(NOT KCTS_TESTS AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE ${ARGN})
  endif()
endfunction()

# Compiles a target's files as one, for targets whose time goes to the templates that they share.
# Their private names must differ. A file with options of its own stays apart.
function(kcts_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# For files with loops under `vectorised`. A compiler turns a choice between floats into a select
# only if it may assume that nobody traps their exceptions.
function(kcts_vectorise)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
endfunction()
