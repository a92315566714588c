// The kernels that nvcc builds for sm_90a alone.
#include "device/hopper/probe_kernel.cuh"
#include "device/hopper/product_kernels.cuh"
