# The stand-ins for libcuda and libcudart, and the auditor that makes programs load them.
include(Exports.cmake)
set(CMAKE_CXX_VISIBILITY_PRESET default)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins)
# They only pass calls on. They define functions that the headers call deprecated.
add_compile_options(-O0 -Wno-deprecated-declarations)

add_library(kcts_stand_in_common OBJECT errors.cpp)
target_include_directories(kcts_stand_in_common PUBLIC $<TARGET_PROPERTY:kcts_emulator_runtimes,INCLUDE_DIRECTORIES>)
target_include_directories(kcts_stand_in_common SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

function(kcts_add_stand_in target file)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE kcts_stand_in_common kcts_emulator ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
  # The number is part of the name, as a wheel cannot hold links.
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
                        INSTALL_RPATH "$ORIGIN;$ORIGIN/../..")
endfunction()

file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp)
kcts_add_stand_in(kcts_libcuda libcuda.so.1 ${sources})
kcts_export_driver(kcts_libcuda)
kcts_precompile(kcts_libcuda launch_attributes.hpp)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp)
list(FILTER sources EXCLUDE REGEX by_release)
add_library(kcts_libcudart_common OBJECT ${sources})
target_link_libraries(kcts_libcudart_common PRIVATE kcts_stand_in_common)
kcts_precompile(kcts_libcudart_common runtime/runtime.hpp launch_attributes.hpp)
foreach(version 12090 13000)
  math(EXPR release "${version} / 1000")
  kcts_add_stand_in(kcts_libcudart${release} libcudart.so.${release} runtime/by_release.cpp)
  target_compile_definitions(kcts_libcudart${release} PRIVATE KCTS_CUDART_VERSION=${version})
  target_link_libraries(kcts_libcudart${release} PRIVATE kcts_libcudart_common kcts_libcuda)
  kcts_export_runtime(kcts_libcudart${release} ${release})
endforeach()

add_library(kcts_redirect MODULE redirect.c)
target_compile_definitions(kcts_redirect PRIVATE KCTS_TOOLKIT_RELEASE="${CUDAToolkit_VERSION_MAJOR}")
target_link_libraries(kcts_redirect PRIVATE ${CMAKE_DL_LIBS})

set(KCTS_STAND_INS kcts_libcuda kcts_libcudart12 kcts_libcudart13 kcts_redirect CACHE INTERNAL "")
