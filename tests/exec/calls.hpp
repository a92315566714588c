// A program that prints what CUDA's calls give, for one topic at a time. h200/ has what it printed
// on a real GPU, so it prints nothing that depends on the size of the chip.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>

#define SHOW(expression) show(#expression, expression)

inline void show(const char* what, cudaError_t error) {
  std::printf("%s: %s\n", what, cudaGetErrorName(error));
}
inline void show(const char* what, long long value) { std::printf("%s: %lld\n", what, value); }
inline void show(const char* what, const char* text) { std::printf("%s: %s\n", what, text); }

/// A digest of some memory on the device.
long long digest(const void* address, size_t bytes);
/// Launches `*value = *value * 10 + digit`.
void append(int* value, int digit, cudaStream_t stream);
const void* append_kernel();

void device_calls();
void memory_calls();
void stream_calls();
void graph_calls();
void launch_calls();
void trap_calls();
void assertion_calls();
void driver_calls();
void tensor_map_calls();
