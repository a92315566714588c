# What launchers and kernels agree on. It is plain C++, which every compiler of the build reads.
add_library(kcts_kernel_interface STATIC kernel_table.cpp)
kcts_expose_folder(kcts_kernel_interface)
target_link_libraries(kcts_kernel_interface PUBLIC kcts_headers)
