# The package has no compiled module: it reaches lib/libkcts.so, in its own folder, through the C ABI.
# So one build serves every Python, and build/kcts can run .py files with nothing installed.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} kcts/*.py kcts/torch_ops kcts/_tracing)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/kcts)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry} SYMBOLIC)
endforeach()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/stand_ins ${PROJECT_BINARY_DIR}/stand-ins/python SYMBOLIC)
set_target_properties(kcts_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/kcts/lib)
