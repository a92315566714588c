include(${PROJECT_SOURCE_DIR}/cmake/Faults.cmake)
file(GLOB lists CONFIGURE_DEPENDS *.cmake)
foreach(list IN LISTS lists)
  include(${list})
endforeach()

kcts_add_registering_library(kcts_faulty_kernels)
target_link_libraries(kcts_faulty_kernels_objects PRIVATE kcts_kernels_objects)
kcts_add_registering_library(kcts_faulty_launchers)
target_link_libraries(kcts_faulty_launchers_objects PRIVATE kcts_op_call)
set_target_properties(kcts_faulty_launchers_objects PROPERTIES CXX_COMPILER_LAUNCHER "") # as in launchers/
# Faulty code earns warnings.
set_property(TARGET kcts_faulty_kernels_objects kcts_faulty_launchers_objects APPEND PROPERTY COMPILE_OPTIONS -w)
kcts_add_registering_library(kcts_faults catalogue.cpp)
foreach(name IN LISTS fault_names)
  kcts_build_fault(${name} kcts_faulty_kernels_objects kcts_faulty_launchers_objects kcts_faults_objects)
endforeach()

kcts_expose_folder(kcts_faults_objects)
file(CONFIGURE OUTPUT faults.inc CONTENT "@fault_entries@" @ONLY)
file(CONFIGURE OUTPUT fault_images.inc CONTENT "@fault_images@" @ONLY)
target_include_directories(kcts_faults_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kcts_faults_objects PRIVATE kcts_op_call)
target_link_libraries(kcts_faults INTERFACE kcts_faulty_kernels kcts_faulty_launchers)
