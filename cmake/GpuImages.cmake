# Compiles kernels for real GPUs, with what Cuda.cmake and Hip.cmake found, and embeds the results.

set(gpu_includes -I${KCTS_INCLUDE} -I${PROJECT_BINARY_DIR}/layers/device)

if(amd_architectures)
  add_executable(kcts-amd-flags ${PROJECT_SOURCE_DIR}/device/amd_flags.cpp)
  target_link_libraries(kcts-amd-flags PRIVATE kcts_architectures)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/hip)
endif()
foreach(arch IN LISTS amd_architectures)
  # The options seldom change when the program that writes them does, and the kernels are slow to build.
  set(options ${PROJECT_BINARY_DIR}/hip/${arch}.options)
  add_custom_command(
    OUTPUT ${options}
    COMMAND kcts-amd-flags ${arch} ${options}.new ${KCTS_PROFILES}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${options}.new ${options}
    DEPENDS kcts-amd-flags ${KCTS_PROFILES}
    VERBATIM)
endforeach()

function(kcts_compile_for_nvidia image source what)
  add_custom_command(
    OUTPUT ${image}
    COMMAND ${nvcc} ${ARGN} ${gpu_includes} ${nvcc_image_flags} -MD -MF ${image}.d ${source} -o ${image}
    DEPENDS ${source}
    DEPFILE ${image}.d
    COMMENT "Building ${what} for NVIDIA GPUs"
    VERBATIM)
endfunction()

function(kcts_compile_for_amd image source what arch)
  set(options ${PROJECT_BINARY_DIR}/hip/${arch}.options)
  add_custom_command(
    OUTPUT ${image}
    COMMAND ${amd_clang} --offload-arch=${arch} @${options} ${ARGN} ${gpu_includes} -include kcts/amd/prelude.hpp
            -Xclang -dependency-file -Xclang ${image}.d -Xclang -MT -Xclang ${image} ${source} -o ${image}
    DEPENDS ${source} ${options}
    DEPFILE ${image}.d
    COMMENT "Building ${what} for ${arch}"
    VERBATIM)
endfunction()

# Gives `target` the function `const kcts_image* kcts::<name>_images()`, with a file for each architecture.
function(kcts_embed_images target name architectures images)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(definitions "")
  set(entries "")
  foreach(arch image IN ZIP_LISTS architectures images)
    set(symbol kcts_${name}_image_${arch})
    string(APPEND definitions "extern \"C\" const char ${symbol}[];\n"
           "asm(R\"(.pushsection .rodata\n.balign 4096\n${symbol}: .incbin \"${image}\"\n.popsection)\");\n")
    string(APPEND entries "{\"${arch}\", ${symbol}}, ")
  endforeach()
  file(CONFIGURE OUTPUT ${stem}_images.cpp @ONLY CONTENT [[
#include <kcts/plugin.h>
@definitions@
namespace kcts {
const kcts_image* @name@_images() {
  static const kcts_image images[] = {@entries@{nullptr, nullptr}};
  return images;
}
}
]])
  set_source_files_properties(${stem}_images.cpp PROPERTIES OBJECT_DEPENDS "${images}")
  target_sources(${target} PRIVATE ${stem}_images.cpp)
endfunction()

# kcts_add_gpu_module(<target> <name> SOURCES <file>... [OPTIONS <for both compilers>...] [CUDA <nvcc option>...]
#                     [AMD <architecture>... FOLDER <where ARCH.hsaco goes>])
#
# Compiles the sources together into one module, and embeds it. With neither CUDA nor AMD, its list
# of images is empty.
function(kcts_add_gpu_module target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" FOLDER "SOURCES;OPTIONS;CUDA;AMD")
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  list(TRANSFORM arg_SOURCES REPLACE "(.+)" "#include \"\\1\"\n")
  list(JOIN arg_SOURCES "" includes)
  file(CONFIGURE OUTPUT ${stem}.cu CONTENT "@includes@" @ONLY)

  set(architectures ${arg_AMD})
  set(images "")
  foreach(arch IN LISTS arg_AMD)
    file(MAKE_DIRECTORY ${arg_FOLDER})
    list(APPEND images ${arg_FOLDER}/${arch}.hsaco)
    kcts_compile_for_amd(${arg_FOLDER}/${arch}.hsaco ${stem}.cu "the ${name} kernels" ${arch} ${arg_OPTIONS})
  endforeach()
  if(arg_CUDA)
    list(APPEND architectures cuda)
    list(APPEND images ${stem}.fatbin)
    kcts_compile_for_nvidia(${stem}.fatbin ${stem}.cu "the ${name} kernels" ${arg_OPTIONS} ${arg_CUDA})
  endif()

  kcts_embed_images(${target} ${name} "${architectures}" "${images}")
endfunction()
