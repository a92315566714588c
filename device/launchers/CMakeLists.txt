# The vendor's plug-in uses this part too.
add_library(kcts_op_call STATIC op_call.cpp)
kcts_expose_folder(kcts_op_call)
target_link_libraries(kcts_op_call PUBLIC kcts_kernel_interface)

file(GLOB sources CONFIGURE_DEPENDS ops/*.cpp tuned/*.cpp)
kcts_add_registering_library(kcts_launchers host.cpp plugins.cpp ${sources})
target_link_libraries(kcts_launchers_objects PUBLIC kcts_op_call)
# Reports show the file of a launch, whose path ccache would make relative to the build folder.
set_target_properties(kcts_launchers_objects PROPERTIES CXX_COMPILER_LAUNCHER "")

if(hopper_code)
  target_sources(kcts_launchers_objects PRIVATE hopper/scaled_grouped_mm.cpp hopper/tile_map.cpp)
  target_include_directories(kcts_launchers_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(kcts_launchers_objects PUBLIC ${CMAKE_DL_LIBS})
endif()
