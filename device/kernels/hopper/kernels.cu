// The kernels that nvcc builds for sm_90a alone.
#include "device/kernels/hopper/basic_kernel.cuh"
#include "device/kernels/hopper/probe_kernel.cuh"
#include "device/kernels/hopper/product_kernels.cuh"
