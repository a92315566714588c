// scatter_add needs no kernel but those that it shares with index_add.
#include "device/kernels/add_along.cuh"
