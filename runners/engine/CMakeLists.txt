# What the command and the library share: a worker, and the judging of users' tensors.
file(GLOB sources CONFIGURE_DEPENDS *.cpp probe/*.cpp program/*.cpp tensors/*.cpp worker/*.cpp)
kcts_add_registering_library(kcts_engine ${sources})
kcts_expose_folder(kcts_engine_objects)
kcts_embed(kcts_engine_objects program_harness ${CMAKE_CURRENT_SOURCE_DIR}/program/harness.cuh)
target_link_libraries(kcts_engine_objects PUBLIC kcts_cases_objects kcts_tolerances kcts_device_objects
                      kcts_results Threads::Threads ${KCTS_NETTLE})
target_include_directories(kcts_engine_objects SYSTEM PRIVATE ${KCTS_NETTLE_INCLUDE})
target_link_libraries(kcts_engine INTERFACE kcts_cases kcts_device)
if(KCTS_STAND_INS) # they are found when they are needed
  add_dependencies(kcts_engine ${KCTS_STAND_INS})
endif()
kcts_unite(kcts_engine_objects)
# These touch every byte of a tensor.
set_source_files_properties(tensors/dlpack.cpp worker/buffer.cpp PROPERTIES COMPILE_OPTIONS -O2)

# What starts workers, and shrinks and waives their failures.
file(GLOB sources CONFIGURE_DEPENDS supervisor/*.cpp)
add_library(kcts_supervisor STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/source_digest.cpp)
target_link_libraries(kcts_supervisor PUBLIC kcts_engine_objects)
kcts_unite(kcts_supervisor)

set(patterns arch/*.?pp arch/*.toml emulator/*.?pp device/*.cu device/*.cuh device/*.?pp device/*.cmake include/*.h include/*.hpp
             reference/*.?pp runners/*.?pp support/*.?pp cases/*.?pp tolerances/*.?pp tolerances/*.toml)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB_RECURSE digested CONFIGURE_DEPENDS ${patterns})
list(JOIN digested "\n" lines)
file(CONFIGURE OUTPUT digested.txt CONTENT "@lines@" @ONLY)
add_custom_command(
  OUTPUT source_digest.cpp
  COMMAND ${CMAKE_COMMAND} -DLIST=digested.txt -DOUTPUT=source_digest.cpp -P ${PROJECT_SOURCE_DIR}/cmake/SourceDigest.cmake
  DEPENDS ${digested} ${CMAKE_CURRENT_BINARY_DIR}/digested.txt
  VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/source_digest.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
